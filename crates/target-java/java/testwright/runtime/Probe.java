package testwright.runtime;

import java.util.Arrays;
import java.util.List;

/**
 * The hooks through which instrumented code reports its regions and its work.
 *
 * <p>A condition has two regions in a row: that of its jump, and that of going on. Where its
 * operands would tell the search nothing, the instrumenter passes the complement of the first.
 */
public final class Probe {
  /** The hooks of the relations, in the order of their opcodes. */
  public static final List<String> RELATIONS =
      List.of("equal", "unequal", "less", "notLess", "greater", "notGreater");

  static final long STEPS = 400_000;
  static final long PATIENT_STEPS = 100_000_000;

  /** A larger array or capacity is made only with patience, since it takes milliseconds. */
  private static final int LARGEST_SIZE = 1 << 22;

  /** Arithmetic on numbers with more digits takes seconds, in code that counts no steps. */
  private static final int LARGEST_EXPONENT = 2000;

  static int[] counts = {};
  static int[] touched = {};
  static int touchedCount;
  static long steps;
  static long limit = Long.MAX_VALUE;

  /** How many static initialisers are running. */
  static volatile int initialisers;

  private static int[] realCounts = {};

  /** No count in it is zero, so that what runs meanwhile is not listed. */
  private static int[] mutedCounts = {};

  private static int mutings;
  private static long stepsBefore;
  private static long limitBefore;

  private Probe() {}

  public static void hit(int region) {
    if (counts[region]++ == 0) {
      list(region);
    }
    tick();
  }

  public static void tick() {
    if (++steps > limit) {
      throw overrun();
    }
  }

  public static boolean equal(int a, int b, int region) {
    return edge(a == b, weigh(a, b, region));
  }

  public static boolean unequal(int a, int b, int region) {
    return edge(a != b, weigh(a, b, region));
  }

  public static boolean less(int a, int b, int region) {
    return edge(a < b, weigh(a, b, region));
  }

  public static boolean notLess(int a, int b, int region) {
    return edge(a >= b, weigh(a, b, region));
  }

  public static boolean greater(int a, int b, int region) {
    return edge(a > b, weigh(a, b, region));
  }

  public static boolean notGreater(int a, int b, int region) {
    return edge(a <= b, weigh(a, b, region));
  }

  public static boolean same(Object a, Object b, int region) {
    return edge(a == b, region);
  }

  public static boolean notSame(Object a, Object b, int region) {
    return edge(a != b, region);
  }

  /** Before room for so many elements is made. */
  public static void size(int elements) {
    if (elements > 0 && limit != Long.MAX_VALUE) {
      spend(elements > LARGEST_SIZE && limit < PATIENT_STEPS ? limit : elements >> 4);
    }
  }

  /** Before a big number is raised, shifted or scaled by so much. */
  public static void exponent(int exponent) {
    if (limit != Long.MAX_VALUE) {
      long magnitude = Math.abs((long) exponent);
      spend(magnitude > LARGEST_EXPONENT ? limit : magnitude * 8);
    }
  }

  public static void decimal(java.math.BigDecimal made) {
    exponent(made.scale());
  }

  /** An initialiser runs once in a process, so it is no program's work and reaches no region. */
  public static synchronized void enterInitialiser() {
    if (initialisers++ == 0) {
      stepsBefore = steps;
      limitBefore = limit;
      limit = Long.MAX_VALUE;
      mute();
    }
  }

  public static synchronized void leaveInitialiser() {
    if (--initialisers == 0) {
      steps = stepsBefore;
      limit = limitBefore;
      unmute();
      Interpreter.afterInitialiser();
    }
  }

  static void open(int regions) {
    realCounts = new int[regions];
    counts = realCounts;
    mutedCounts = new int[regions];
    Arrays.fill(mutedCounts, 1);
    touched = new int[regions];
  }

  static void reset() {
    for (int at = 0; at < touchedCount; at++) {
      realCounts[touched[at]] = 0;
    }
    touchedCount = 0;
    steps = 0;
  }

  /** Until {@link #unmute}, the subject's code runs for our own sake. */
  static synchronized void mute() {
    mutings++;
    counts = mutedCounts;
    Operands.isListening = false;
  }

  static synchronized void unmute() {
    if (--mutings == 0) {
      counts = realCounts;
      Operands.isListening = Operands.wantsHints || Operands.wantsComparisons;
    }
  }

  static boolean isMuted() {
    return mutings > 0;
  }

  static void spend(long work) {
    steps += work;
    tick();
  }

  private static boolean edge(boolean jumps, int region) {
    hit(jumps ? region : region + 1);
    return jumps;
  }

  private static int weigh(int a, int b, int region) {
    if (region < 0) {
      return ~region;
    }
    if (Operands.isListening) {
      Operands.numbers(a, b, region, Integer.BYTES);
    }
    return region;
  }

  /** Threads may race here, which costs no more than a region. */
  private static void list(int region) {
    int at = touchedCount;
    if (at < touched.length) {
      touched[at] = region;
      touchedCount = at + 1;
    }
  }

  private static Halt overrun() {
    return Halt.because(Protocol.END_OUT_OF_STEPS, "");
  }
}
