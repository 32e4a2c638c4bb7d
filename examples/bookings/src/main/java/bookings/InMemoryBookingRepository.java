package bookings;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.stereotype.Repository;

@Repository
public class InMemoryBookingRepository implements BookingRepository {
  private final Map<Long, Booking> bookings = new ConcurrentSkipListMap<>();
  private final AtomicLong lastId = new AtomicLong();

  @Override
  public long nextId() {
    return lastId.incrementAndGet();
  }

  @Override
  public Booking save(Booking booking) {
    bookings.put(booking.id(), booking);
    return booking;
  }

  @Override
  public Optional<Booking> findById(long id) {
    return Optional.ofNullable(bookings.get(id));
  }

  @Override
  public List<Booking> findAll() {
    return List.copyOf(bookings.values());
  }
}
