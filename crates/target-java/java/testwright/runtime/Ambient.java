package testwright.runtime;

import java.time.Clock;
import java.time.Duration;
import java.util.Calendar;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TimeZone;
import java.util.concurrent.TimeUnit;

/** The hooks through which the subject reads the clock, chance and the machine. */
public final class Ambient {
  private static final long HOUR = 3_600_000;
  private static final long DAY = 24 * HOUR;

  /** Two of them lie more than a day apart, so that at any hour they differ in the date. */
  private static final String[] ZONES = {
    "UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kathmandu", "America/St_Johns"
  };

  private static final Locale[] LOCALES = {Locale.US, Locale.GERMANY, Locale.UK};

  /** How many milliseconds pass from one look at a simulated clock to the next. */
  private static final long[] STRIDES = {1, 0, 40, 2500};

  /** The properties that describe a machine or a JDK start so. */
  private static final String[] OF_THE_MACHINE = {"user.", "os.", "java.", "sun.", "file.encoding"};

  /** Code asks which of a few these are, so a slight change would not show. */
  private static final Map<String, String> ELSEWHERE =
      Map.of(
          "os.name",
          "Windows 11",
          "os.arch",
          "x86",
          "java.version",
          "1.8.0",
          "java.specification.version",
          "1.8");

  /** Those that the project's build sets for its tests. Their values may be secret. */
  private static final List<String> OF_THE_BUILD =
      List.of(System.getProperty("testwright.properties", "").split(","));

  private static final long STEPS_PER_MILLISECOND = 10_000;
  private static final long LONGEST_SLEEP = 1500;

  /** The protocol's bits for what the program has read. */
  static int sources;

  /** The clock and chance are a function of the surroundings, as a search needs them. */
  static boolean isSimulated;

  /** The program has asked for its server on loopback. */
  static boolean hasUpstream;

  /** What would outlast a test is refused. Only a project's own tests are trusted with it. */
  static boolean isStrict = true;

  private static final long NOON = System.currentTimeMillis() / DAY * DAY + 12 * HOUR;
  private static int surroundings = -1;
  private static int number;
  private static long looks;
  private static boolean mayExit;
  private static SplittableRandom chance;

  private Ambient() {}

  public static long millis(long real) {
    return real + shift(real);
  }

  /** It knows no date, so what reads it need not meet each day of the year. */
  public static long nanos(long real) {
    int others = sources;
    long now = isSimulated ? (millis(NOON) - NOON + HOUR) * 1_000_000 + looks : real;
    sources = others;
    return now;
  }

  public static Clock clock(Clock real) {
    return Clock.offset(real, Duration.ofMillis(shift(real.millis())));
  }

  public static void date(Date made) {
    made.setTime(millis(made.getTime()));
  }

  public static void calendar(Calendar made) {
    made.setTimeInMillis(millis(made.getTimeInMillis()));
  }

  public static void sleep(long millis) {
    if (isSimulated && millis > 0) {
      Probe.spend(millis > LONGEST_SLEEP ? Probe.limit : millis * STEPS_PER_MILLISECOND);
    }
  }

  public static void sleepIn(TimeUnit unit, long amount) {
    sleep(unit.toMillis(amount));
  }

  public static void draw() {
    sources |= Protocol.SOURCE_CHANCE;
  }

  public static void seed(Random made) {
    draw();
    if (isSimulated) {
      made.setSeed(chance().nextLong());
    }
  }

  public static double fraction(double real) {
    draw();
    return isSimulated ? chance().nextDouble() : real;
  }

  public static void readVariable() {
    sources |= Protocol.SOURCE_VARIABLE;
  }

  /** What an initialiser reads, no later program is seen to. So half the surroundings set it. */
  public static String variable(String real) {
    return real == null && otherness() % 2 == 1 ? "1" : real;
  }

  public static void startThread() {
    sources |= Protocol.SOURCE_THREADS;
  }

  /** A number of cores or an identifier. */
  public static int count(int real) {
    sources |= Protocol.SOURCE_MACHINE;
    return real + number % 4;
  }

  /** An amount of memory or an identifier. */
  public static long amount(long real) {
    sources |= Protocol.SOURCE_MACHINE;
    return real + number % 4;
  }

  public static String property(String real, String key) {
    if (OF_THE_BUILD.contains(key)) {
      readVariable();
      return variable(real);
    }
    if (otherness() % 2 == 1 && ELSEWHERE.containsKey(key)) {
      return ELSEWHERE.get(key);
    }
    for (String start : OF_THE_MACHINE) {
      if (real != null && key.startsWith(start) && !key.equals("java.io.tmpdir")) {
        sources |= Protocol.SOURCE_MACHINE;
        return number == 0 ? real : real + "." + number;
      }
    }
    return real;
  }

  /** A command line may exit, which is no fault, although no test could survive it. */
  public static void expectExit() {
    mayExit = true;
  }

  public static void exit(int status) {
    int end = mayExit ? Protocol.END_MISMATCHED : Protocol.END_ABORTED;
    throw Halt.because(end, "exited with status " + status);
  }

  /** The effect finishes "it tries to". What an initialiser does, any use of its class does. */
  public static void refuse(String effect) {
    if (isStrict && Probe.initialisers == 0) {
      throw Halt.because(Protocol.END_DENIED, effect);
    }
  }

  /** It is 0 in the usual surroundings, and wherever written tests run. */
  static int otherness() {
    return isSimulated && surroundings > 0 ? number : 0;
  }

  /** Before each program. Its variation is 0 unless it is to differ from the one before it. */
  static void begin(int wanted, int variation) {
    if (wanted != surroundings) {
      surroundings = wanted;
      TimeZone.setDefault(TimeZone.getTimeZone(ZONES[wanted % ZONES.length]));
      Locale.setDefault(LOCALES[wanted % LOCALES.length]);
      Thread.currentThread().setName("main-" + wanted);
    }
    number = wanted + variation;
    sources = 0;
    looks = 0;
    mayExit = false;
    hasUpstream = false;
    chance = null;
  }

  /** From the real time to the one that the subject sees. Any 366 variations meet each day. */
  private static long shift(long real) {
    if (!isStrict) {
      return 0;
    }
    sources |= Protocol.SOURCE_CLOCK;
    long later = (number + surroundings * 396L) * DAY + number * 307_003L * 61 % (12 * HOUR);
    later -= number % 2 * 12 * HOUR;
    if (!isSimulated) {
      return later;
    }
    // Even the clock that stands still has to move, for a loop that waits for it.
    return NOON + later + looks * STRIDES[number % STRIDES.length] + looks++ / 64 - real;
  }

  private static synchronized SplittableRandom chance() {
    if (chance == null) {
      chance = new SplittableRandom(number);
    }
    return chance;
  }
}
