package testwright.runtime;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** Tells whether an exception is behaviour, a fault of the subject, or of our own making. */
public final class Blame {
  enum Verdict {
    /** It is thrown on purpose, in the subject's own words. */
    MEANT,
    /** It is announced, but its words may be those of a JDK. */
    ANNOUNCED,
    OURS,
    FAULT
  }

  /** Functions that throw on their caller's behalf, and in its words. */
  public static final Pattern CHECKS =
      Pattern.compile(
          "java.util.Objects.requireNonNull|(?!jdk).*[./](Preconditions|Validate|Verify|Assert)\\..*");

  /** The same, in words of their own. */
  public static final Pattern GUARDS =
      Pattern.compile(
          "java.util.Objects.check.*|java.(lang|math).[A-Za-z]*\\..*Exact|.*\\.orElseThrow");

  /** An exception with such words is never meant to be seen. */
  private static final Pattern IMPOSSIBLE =
      Pattern.compile(
          "(?i)unreachable code|^unreachable|(not|never|n't) (be reach|happen|get here)");

  private static final List<String> OF_MISUSE =
      List.of(
          "java.lang.UnsupportedOperationException", "java.util.ConcurrentModificationException");

  /** The latest exceptions that the project's code has made. One may be wrapped in another. */
  private static final Throwable[] MADE = new Throwable[4];

  private static int madeCount;

  private Blame() {}

  public static void made(Throwable error) {
    MADE[madeCount++ & 3] = error;
  }

  static Verdict judge(Throwable error, Table table, Table.Function function, boolean hasNull) {
    boolean isBroken = error instanceof Error && error.getClass().getClassLoader() == null;
    if (!isBroken && isMade(error) && IMPOSSIBLE.matcher("" + message(error)).find()) {
      return hasNull ? Verdict.OURS : Verdict.FAULT;
    }
    if (isMade(error) && !isBroken) {
      return quotesAnother(error) ? Verdict.ANNOUNCED : Verdict.MEANT;
    }
    // The tests lack a library, or an initialiser of the JDK has been denied something before.
    if (error instanceof NoClassDefFoundError) {
      return Verdict.OURS;
    }
    StackTraceElement[] frames = error.getStackTrace();
    int site = site(frames, table);
    if (site < 0) {
      // A method of the JDK that a subject's class inherits or hands out.
      return isAmong(error, function.documented()) ? Verdict.ANNOUNCED : Verdict.OURS;
    }
    StackTraceElement callee = frames[Math.max(0, site - 1)];
    String name = site == 0 ? "" : callee.getClassName() + "." + callee.getMethodName();
    if (CHECKS.matcher(name).matches()) {
      return Verdict.MEANT;
    }
    if (error instanceof NullPointerException && !hasNull) {
      return Verdict.FAULT;
    }
    boolean isChecked = !(error instanceof RuntimeException || error instanceof Error);
    if (isChecked || isAmong(error, function.documented()) || GUARDS.matcher(name).matches()) {
      return Verdict.ANNOUNCED;
    }
    boolean isOurs = hasNull || isAmong(error, OF_MISUSE) || isAmong(error, function.tolerated());
    return isOurs ? Verdict.OURS : Verdict.FAULT;
  }

  /** The position of the innermost frame in the subject's sources, or -1. */
  static int site(StackTraceElement[] frames, Table table) {
    for (int at = 0; at < frames.length; at++) {
      if (table.sources.contains(file(frames[at]))) {
        return at;
      }
    }
    return -1;
  }

  static String file(StackTraceElement frame) {
    String owner = frame.getClassName();
    return owner.substring(0, owner.lastIndexOf('.') + 1).replace('.', '/') + frame.getFileName();
  }

  /** Whether the text tells who made the call, which is someone else in a written test. */
  static boolean namesHarness(String text) {
    return text.contains("TestwrightThunks");
  }

  /** Null if it has none, if it names the harness, or if asking for it fails. */
  static String message(Throwable error) {
    Probe.mute();
    try {
      String message = error.getMessage();
      return message == null || namesHarness(message) ? null : message;
    } catch (RuntimeException | StackOverflowError | Halt failed) {
      return null;
    } finally {
      Probe.unmute();
    }
  }

  private static boolean isMade(Throwable error) {
    return Arrays.stream(MADE).anyMatch(made -> made == error);
  }

  private static boolean quotesAnother(Throwable error) {
    Throwable cause = error.getCause();
    if (cause == null || isMade(cause) && cause.getCause() == null) {
      return false;
    }
    String own = message(error);
    return own != null && own.contains(String.valueOf(message(cause)));
  }

  private static boolean isAmong(Throwable error, List<String> names) {
    for (Class<?> type = error.getClass(); type != null; type = type.getSuperclass()) {
      if (names.contains(type.getName())) {
        return true;
      }
    }
    return false;
  }
}
