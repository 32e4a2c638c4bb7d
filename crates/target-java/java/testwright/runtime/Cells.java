package testwright.runtime;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Map;

/**
 * Records the state of an object as terms, and may make a variable of each cell. That writes to
 * fields, and so only serves to learn what a state must be. A test gets there by calls.
 */
final class Cells {
  /** As the engine numbers its variables. */
  private static final long FIRST = 1L << 56;

  private static final int DEEPEST = 2;
  private static final int MOST_ELEMENTS = 64;

  private final char mark;
  private final Map<Long, Long> loosened;

  private Cells(char mark, Map<Long, Long> loosened) {
    this.mark = mark;
    this.loosened = loosened;
  }

  /** {@code loosened} has the values of some variables. If it is null, no cell becomes one. */
  static void record(char mark, Object object, Map<Long, Long> loosened) {
    new Cells(mark, loosened).visit(object, 0, 0);
  }

  private void visit(Object object, long path, int depth) {
    if (object == null || object instanceof Enum || depth > DEEPEST) {
      return;
    }
    Class<?> type = object.getClass();
    for (int at = 0;
        type.isArray() && at < Math.min(Array.getLength(object), MOST_ELEMENTS);
        at++) {
      Object value = Array.get(object, at);
      Array.set(object, at, cell(object, at, type.getComponentType(), value, path, depth));
    }
    for (; type.getClassLoader() != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
          visit(object, field, path, depth);
        }
      }
    }
  }

  private void visit(Object object, Field field, long path, int depth) {
    try {
      Object value = field.get(object);
      Object other = cell(object, field.getName(), field.getType(), value, path, depth);
      if (other != value) {
        field.set(object, other);
      }
    } catch (IllegalAccessException ofRecord) {
      // The variable then lacks the value of its field, and is not used.
    }
  }

  /** Gives what is to stand in the cell from now on. */
  private Object cell(
      Object holder, Object key, Class<?> type, Object value, long path, int depth) {
    if (Heap.isFloat(value) && type.isPrimitive()) {
      return value;
    }
    long number = FIRST | (path * 0x100000001b3L + (key + type.getName()).hashCode()) & FIRST - 1;
    Term known = Heap.get(holder, key);
    Term term =
        type.isPrimitive()
            ? Heap.number(known, value).resize(Inputs.widthOf(value), false)
            : Heap.tag(known, value);
    Trace.put(mark, number, term.position());
    if (!type.isPrimitive()) {
      visit(value, number, depth + 1);
    }
    if (loosened == null) {
      return value;
    }
    Object other =
        loosened.containsKey(number) ? valueOf(loosened.get(number), type, value) : value;
    long bits = (type.isPrimitive() ? Heap.number(null, other) : Heap.tag(null, other)).value;
    Term variable = Term.variable(term.width, number, bits);
    Heap.put(holder, key, type.isPrimitive() ? Inputs.widened(variable, value) : variable);
    return other;
  }

  /** No object is made out of nothing, so a reference may keep its present value. */
  private static Object valueOf(long bits, Class<?> type, Object present) {
    Object[] constants = type.isEnum() ? type.getEnumConstants() : new Object[0];
    return switch (type.getName()) {
      case "boolean" -> bits == 1;
      case "char" -> (char) bits;
      case "byte" -> (byte) bits;
      case "short" -> (short) bits;
      case "int" -> (int) bits;
      case "long" -> bits;
      default -> bits == 0 ? null : bits <= constants.length ? constants[(int) bits - 1] : present;
    };
  }
}
