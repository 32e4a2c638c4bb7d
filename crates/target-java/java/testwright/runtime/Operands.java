package testwright.runtime;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The hooks through which instrumented code reports what it compares. */
public final class Operands {
  /** Two numbers of a width, or with a width of 0 two texts. */
  record Comparison(long left, long right, int bytes, String leftText, String rightText) {}

  private static final int MOST_COMPARISONS = 256;
  private static final int LONGEST_TEXT = 128;

  /** So many keys of a table stand for all, and a larger table is not looked at. */
  private static final int MOST_KEYS = 24;

  private static final int LARGEST_TABLE = 4096;

  static boolean wantsHints;
  static boolean wantsComparisons;

  /** One of the two is wanted, and the probes are not muted. */
  static boolean isListening;

  static final Set<Comparison> COMPARISONS = Collections.synchronizedSet(new LinkedHashSet<>());

  private Operands() {}

  public static int longs(long a, long b, int goal) {
    if (isListening) {
      numbers(a, b, goal, Long.BYTES);
    }
    return Long.compare(a, b);
  }

  /** It gives {@code unordered} if one of them is not a number. */
  public static int doubles(double a, double b, int unordered, int goal) {
    if (isListening && wantsHints) {
      int distance = a == b ? 0 : Math.getExponent(a - b) + 32;
      Novelty.approach(goal, a == b ? 0 : Math.max(1, Math.min(distance, 128)));
    }
    return a > b ? 1 : a < b ? -1 : a == b ? 0 : unordered;
  }

  public static int floats(float a, float b, int unordered, int goal) {
    return doubles(a, b, unordered, goal);
  }

  /** Each case of the switch is two characters of {@code cases}. */
  public static void cases(int key, String cases) {
    for (int at = 0; isComparing() && at < cases.length(); at += 2) {
      numbers(key, cases.charAt(at) << 16 | cases.charAt(at + 1), 0, Integer.BYTES);
    }
  }

  /** The cases are parted by the character 0. */
  public static void textCases(String key, String cases) {
    if (isComparing()) {
      among(List.of(cases.split("\0")), key);
    }
  }

  public static void same(Object a, Object b) {
    if (isComparing() && a instanceof String left && b instanceof String right) {
      texts(left, right);
    }
  }

  /** A text is searched for a part. */
  public static void sought(Object whole, Object piece) {
    if (isComparing() && whole instanceof String text && piece instanceof String part) {
      texts(text, part);
      texts(text, part + text);
      texts(text, text + part);
    }
  }

  /** A text is searched for a character. It may be the input, or a list of what is allowed. */
  public static void soughtChar(String text, int character) {
    if (isComparing() && text != null && Character.isValidCodePoint(character)) {
      sought(text, Character.toString(character));
      text.chars().limit(MOST_KEYS).forEach(it -> numbers(character, it, 0, Integer.BYTES));
    }
  }

  /** A key is looked up in a map, a collection or an array. */
  public static void among(Object table, Object key) {
    if (!isComparing() || !(key instanceof String text)) {
      return;
    }
    List<Object> keys = keysOf(table);
    int start = Math.floorMod(text.hashCode(), Math.max(1, keys.size()));
    for (int at = 0; at < Math.min(keys.size(), MOST_KEYS); at++) {
      same(text, keys.get((start + at) % keys.size()));
    }
  }

  /** The constant, if there is one, is {@code b}. */
  static void numbers(long a, long b, int goal, int bytes) {
    if (wantsHints) {
      Novelty.approach(goal, Long.SIZE - Long.numberOfLeadingZeros(a < b ? b - a : a - b));
    } else if (a != b) {
      note(new Comparison(b, a, bytes, "", ""));
    }
  }

  private static boolean isComparing() {
    return isListening && wantsComparisons;
  }

  /** Only the JDK's own tables are read, since any other would run the subject's code. */
  private static List<Object> keysOf(Object table) {
    if (table instanceof Object[] array) {
      return java.util.Arrays.asList(array);
    }
    if (table == null || table.getClass().getClassLoader() != null) {
      return List.of();
    }
    Probe.mute();
    try {
      Collection<?> keys = table instanceof Map<?, ?> map ? map.keySet() : (Collection<?>) table;
      return keys.size() > LARGEST_TABLE ? List.of() : new ArrayList<>(keys);
    } catch (RuntimeException unreadable) {
      return List.of();
    } finally {
      Probe.unmute();
    }
  }

  private static void texts(String left, String right) {
    if (!left.equals(right) && Math.max(left.length(), right.length()) <= LONGEST_TEXT) {
      note(new Comparison(0, 0, 0, left, right));
    }
  }

  private static synchronized void note(Comparison comparison) {
    if (COMPARISONS.size() < MOST_COMPARISONS) {
      COMPARISONS.add(comparison);
    }
  }
}
