package parcels;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

/** Carries parcels up to a limit. The last one in is the first one out. */
public final class Van {
  private final Deque<Weight> parcels = new ArrayDeque<>();
  private final Weight limit;

  public Van(Weight limit) {
    this.limit = limit;
  }

  public void load(Weight parcel) {
    if (loadedGrams() + parcel.grams() > limit.grams()) {
      throw new IllegalStateException("the van is full");
    }
    parcels.push(parcel);
  }

  public Optional<Weight> unload() {
    return Optional.ofNullable(parcels.poll());
  }

  public long loadedGrams() {
    return parcels.stream().mapToLong(Weight::grams).sum();
  }

  /** This has a bug for testwright to find: it divides by zero for an empty van. */
  public long meanGrams() {
    return loadedGrams() / parcels.size();
  }
}
