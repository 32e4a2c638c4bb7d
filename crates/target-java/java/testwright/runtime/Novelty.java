package testwright.runtime;

import java.nio.ByteBuffer;

/**
 * Tells whether a program is news. What has been seen stands in the shared memory too, and so
 * outlives the process.
 *
 * <p>The goals of hints are one for each region, for the comparison that leads to it; then a few
 * for each region, for how often it ran; then two for each function, for how it ended.
 */
final class Novelty {
  private static final int COUNT_CLASSES = 3;
  private static final int NEAREST = 255;

  /** For each region, how far the cost of its cheapest program lies below the greatest. */
  private static int[] savings = {};

  /** For each goal, how far its least distance lies below the greatest. */
  private static byte[] nearness = {};

  private static int[] improved = {};
  private static int improvedCount;
  private static ByteBuffer kept;

  private Novelty() {}

  /** The host gives it eight bytes for each region and two for each function. */
  static void open(ByteBuffer room, int regions, int functions) {
    kept = room;
    savings = new int[regions];
    nearness = new byte[(1 + COUNT_CLASSES) * regions + 2 * functions];
    improved = new int[nearness.length];
    room.asIntBuffer().get(savings);
    room.get(Integer.BYTES * regions, nearness);
  }

  static void approach(int goal, int distance) {
    if (NEAREST - distance > (nearness[goal] & 0xff)) {
      int at = improvedCount;
      if (nearness[goal] == kept.get(place(goal)) && at < improved.length) {
        improved[at] = goal;
        improvedCount = at + 1;
      }
      nearness[goal] = (byte) (NEAREST - distance);
    }
  }

  /** Enters a program that has ended well. */
  static boolean isNews(int cost, int lastFunction, boolean hasFailed) {
    boolean isCheaper = false;
    int regions = savings.length;
    for (int at = 0; at < Probe.touchedCount; at++) {
      int region = Probe.touched[at];
      if (Integer.MAX_VALUE - cost > savings[region]) {
        savings[region] = Integer.MAX_VALUE - cost;
        kept.putInt(Integer.BYTES * region, savings[region]);
        isCheaper = true;
      }
      int doublings = 31 - Integer.numberOfLeadingZeros(Probe.counts[region]);
      if (doublings > 0) {
        approach(regions + COUNT_CLASSES * region + Math.min(doublings, COUNT_CLASSES) - 1, 0);
      }
    }
    approach((1 + COUNT_CLASSES) * regions + 2 * lastFunction + (hasFailed ? 1 : 0), 0);
    return isCheaper || improvedCount > 0;
  }

  /** Writes the hints that have improved, which from now on count as seen. */
  static void report(ByteBuffer out) {
    int count = improvedCount;
    out.putInt(count);
    for (int at = 0; at < count; at++) {
      int goal = improved[at];
      kept.put(place(goal), nearness[goal]);
      out.putInt(goal).put((byte) (NEAREST - (nearness[goal] & 0xff)));
    }
    improvedCount = 0;
  }

  /** Takes back the hints of a program that the search will not keep. */
  static void forget() {
    for (int at = 0; at < improvedCount; at++) {
      nearness[improved[at]] = kept.get(place(improved[at]));
    }
    improvedCount = 0;
  }

  private static int place(int goal) {
    return Integer.BYTES * savings.length + goal;
  }
}
