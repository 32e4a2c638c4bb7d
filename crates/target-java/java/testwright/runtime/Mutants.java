package testwright.runtime;

import java.nio.ByteBuffer;

/**
 * The hooks of the build that holds mutants. Each computes what the code did, or what its mutant
 * does if that is on, and notes whether the two differ.
 */
public final class Mutants {
  /** The operators, in the order of their opcodes, and the one that takes the place of each. */
  public static final String OPERATORS = "+-*/%<>u&|^";

  public static final String REPLACEMENTS = "-+/**><<|&&";

  private static final byte TOUCHED = 1;
  private static final byte INFECTED = 2;

  static int active = Protocol.MUTANT_NONE;

  private static byte[] marks = {};
  private static int[] touched = {};
  private static int touchedCount;

  private Mutants() {}

  /** For a mutant whose effect cannot be told without running it. */
  public static boolean isOn(int mutant) {
    return acts(mutant, true);
  }

  /**
   * The relations count from 0 as their opcodes do. The first mutant negates one. For an order, a
   * second one moves its boundary.
   */
  public static boolean jumps(int a, int b, int relation, int mutant) {
    Probe.tick();
    boolean holds =
        switch (relation >> 1) {
          case 0 -> a == b;
          case 1 -> a < b;
          default -> a > b;
        };
    boolean isFlipped = isOn(mutant) | (relation >= 2 && acts(mutant + 1, a == b));
    return holds ^ (relation & 1) == 1 ^ isFlipped;
  }

  public static boolean jumps(Object a, Object b, int relation, int mutant) {
    return jumps(a == b ? 0 : 1, 0, relation, mutant);
  }

  public static int compute(int a, int b, int operator, int mutant) {
    return (int) choose(a, b, operator, mutant, true);
  }

  public static long compute(long a, long b, int operator, int mutant) {
    return choose(a, b, operator, mutant, false);
  }

  public static long shift(long a, int b, int operator, int mutant) {
    return choose(a, b, operator, mutant, false);
  }

  public static float compute(float a, float b, int operator, int mutant) {
    return (float) compute((double) a, b, operator, mutant);
  }

  public static double compute(double a, double b, int operator, int mutant) {
    double own = apply(a, b, OPERATORS.charAt(operator));
    double other = apply(a, b, REPLACEMENTS.charAt(operator));
    return acts(mutant, Double.compare(own, other) != 0) ? other : own;
  }

  /** What a counter gains, or the factor of a negation. */
  public static int step(int step, int mutant) {
    return isOn(mutant) ? -step : step;
  }

  public static int result(int own, int other, int mutant) {
    return acts(mutant, own != other) ? other : own;
  }

  public static long result(long own, int mutant) {
    return acts(mutant, own != 0) ? 0 : own;
  }

  public static float result(float own, int mutant) {
    return acts(mutant, own != 0) ? 0 : own;
  }

  public static double result(double own, int mutant) {
    return acts(mutant, own != 0) ? 0 : own;
  }

  public static Object result(Object own, Object other, int mutant) {
    return acts(mutant, own != other) ? other : own;
  }

  static void open(int count) {
    marks = new byte[count];
    touched = new int[count];
  }

  static void reset() {
    for (int at = 0; at < touchedCount; at++) {
      marks[touched[at]] = 0;
    }
    touchedCount = 0;
  }

  static void report(ByteBuffer out) {
    int count = touchedCount;
    out.putInt(count);
    for (int at = 0; at < count; at++) {
      out.putInt(touched[at]).put((byte) (marks[touched[at]] == INFECTED ? 1 : 0));
    }
  }

  /** None acts in an initialiser, whose result would outlast it. */
  private static boolean acts(int mutant, boolean differs) {
    if (active != Protocol.MUTANT_NONE) {
      return mutant == active && Probe.initialisers == 0;
    }
    if (marks[mutant] != INFECTED && Probe.initialisers == 0) {
      int at = touchedCount;
      if (marks[mutant] == 0 && at < touched.length) {
        touched[at] = mutant;
        touchedCount = at + 1;
      }
      marks[mutant] = differs ? INFECTED : TOUCHED;
    }
    return false;
  }

  private static long choose(long a, long b, int operator, int mutant, boolean isInt) {
    char own = OPERATORS.charAt(operator);
    char other = REPLACEMENTS.charAt(operator);
    boolean differs = b == 0 || apply(a, b, own, isInt) != apply(a, b, other, isInt);
    return apply(a, b, acts(mutant, differs) ? other : own, isInt);
  }

  private static long apply(long a, long b, char operator, boolean isInt) {
    return switch (operator) {
      case '+' -> a + b;
      case '-' -> a - b;
      case '*' -> a * b;
      case '/' -> a / b;
      case '%' -> a % b;
      case '<' -> isInt ? (int) a << b : a << b;
      case '>' -> isInt ? (int) a >> b : a >> b;
      case 'u' -> isInt ? (int) a >>> b : a >>> b;
      case '&' -> a & b;
      case '|' -> a | b;
      default -> a ^ b;
    };
  }

  private static double apply(double a, double b, char operator) {
    return switch (operator) {
      case '+' -> a + b;
      case '-' -> a - b;
      case '*' -> a * b;
      case '/' -> a / b;
      default -> a % b;
    };
  }
}
