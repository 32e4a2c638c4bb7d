package testwright.runtime;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.stream.LongStream;

/** Makes variables of the literals of a traced program. */
final class Inputs {
  private static final int MOST = 1024;

  static int count;

  private final Table table;
  private final int argument;

  Inputs(Table table, int argument) {
    this.table = table;
    this.argument = argument;
  }

  /** The literal stands in an array, in which it may be replaced by an equal one. */
  void bind(Object array, int index, int type, int... path) {
    Table.Type own = table.types.get(type);
    Object value = Array.get(array, index);
    switch (own.kind()) {
      case TEXT, CHARS -> {
        // The literal is interned, and so may be a constant of the subject too.
        Object text = value instanceof String shared ? new String(shared) : value;
        Array.set(array, index, text);
        bindText(
            text, text instanceof char[] chars ? new String(chars) : (String) text, type, path);
      }
      case BYTES -> {
        for (int at = 0; at < Array.getLength(value); at++) {
          Term variable = variable(Byte.SIZE, ((byte[]) value)[at], type, longer(path, at));
          Heap.put(value, at, variable.resize(Integer.SIZE, true));
        }
      }
      case ARRAY -> {
        for (int at = 0; at < Array.getLength(value); at++) {
          bind(value, at, own.element(), longer(path, at));
        }
      }
      case ENUM -> {
        Term ordinal = variable(Term.TAG, ((Enum<?>) value).ordinal(), type, path);
        Heap.put(array, index, ordinal.apply('+', 1));
      }
      default -> {
        Term term = own.kind() == Kind.FLOAT ? Term.FLOATING : scalar(value, type, path);
        if (array instanceof Object[] boxes) {
          boxes[index] = Heap.box(value, term);
        } else {
          Heap.put(array, index, term);
        }
      }
    }
  }

  /** The bits that a primitive of this box has. */
  static int widthOf(Object box) {
    return switch (box.getClass().getSimpleName()) {
      case "Boolean" -> 1;
      case "Byte" -> Byte.SIZE;
      case "Short", "Character" -> Short.SIZE;
      case "Integer" -> Integer.SIZE;
      default -> Long.SIZE;
    };
  }

  /** As the JVM computes with it. */
  static Term widened(Term variable, Object box) {
    return variable.width == 1
        ? variable.asFlag()
        : variable.resize(Math.max(Integer.SIZE, variable.width), box instanceof Number);
  }

  private Term scalar(Object box, int type, int[] path) {
    return widened(variable(widthOf(box), Heap.number(null, box).value, type, path), box);
  }

  /** The engine knows a text by its bytes in UTF-8, so only ASCII is symbolic, and stays ASCII. */
  private void bindText(Object holder, String text, int type, int[] path) {
    for (int at = 0, offset = 0; at < text.length(); at++) {
      char character = text.charAt(at);
      if (character < 0x80) {
        Term variable = variable(Byte.SIZE, character, type, longer(path, offset));
        Trace.require(variable.within(0, 0x7f));
        Heap.put(holder, at, variable.resize(Integer.SIZE, false));
      }
      offset +=
          character < 0x80 ? 1 : character < 0x800 || Character.isSurrogate(character) ? 2 : 3;
    }
  }

  private Term variable(int width, long value, int type, int[] path) {
    if (count == MOST) {
      return Term.constant(width, value);
    }
    Term variable = Term.variable(width, count++, value);
    LongStream head =
        LongStream.of('I', Trace.call, argument, type, variable.position(), path.length);
    Trace.put(LongStream.concat(head, Arrays.stream(path).asLongStream()).toArray());
    return variable;
  }

  private static int[] longer(int[] path, int step) {
    int[] longer = Arrays.copyOf(path, path.length + 1);
    longer[path.length] = step;
    return longer;
  }
}
