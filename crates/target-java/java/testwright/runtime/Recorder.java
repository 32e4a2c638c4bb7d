package testwright.runtime;

import java.lang.reflect.Array;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;

/** Writes down the values that a program gives. */
final class Recorder {
  /** The bytes beyond which no test would spell a value out. */
  private static final int READABLE = 6000;

  /** Of a longer list only the length is of use, unless values are to be compared whole. */
  private static final int MOST_READABLE_ELEMENTS = 40;

  private final Table table;
  private final ByteBuffer out;
  private int detail;

  Recorder(Table table, ByteBuffer out) {
    this.table = table;
    this.out = out;
  }

  void begin(int wanted) {
    detail = wanted;
  }

  /** Reading a collection may run the subject's code, which then earns no region. */
  void record(int type, Object value) {
    int start = out.position();
    Probe.mute();
    try {
      write(type, value);
      if (out.position() - start > room(start)) {
        abridge(start);
      }
    } catch (BufferOverflowException huge) {
      out.position(start).put((byte) Protocol.TAG_UNKNOWN);
    } catch (RuntimeException | StackOverflowError | AssertionError | Halt unreadable) {
      // Under a mutant, the test that reads it would fail.
      boolean isMutated = Mutants.active != Protocol.MUTANT_NONE;
      out.position(start).put((byte) (isMutated ? Protocol.TAG_NULL : Protocol.TAG_UNKNOWN));
    } finally {
      Probe.unmute();
    }
  }

  /** As a value of another type than the parameter's. */
  void recordAs(int type, Object value) {
    if (table.types.get(type).kind() != Kind.OPAQUE) {
      putText(out.put((byte) Protocol.TAG_DYNAMIC), table.types.get(type).name());
    }
    record(type, value);
  }

  /** Each exception has two variants: one with a message, and one without. */
  void recordError(Throwable error, boolean hasOwnMessage) {
    Class<?> type = error.getClass();
    while (!table.errors.containsKey(type.getName())) {
      type = type.getSuperclass();
    }
    String message = hasOwnMessage ? Blame.message(error) : null;
    out.put((byte) Protocol.TAG_VARIANT);
    out.putInt(2 * table.errors.get(type.getName()) + (message == null ? 1 : 0));
    out.putInt(message == null ? 0 : 1);
    if (message != null) {
      text(message.length() > READABLE ? "\ud800" : message);
    }
  }

  static void putText(ByteBuffer out, String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    out.putInt(bytes.length).put(bytes);
  }

  private boolean isForReading() {
    return detail == Protocol.DETAIL_VALUES || detail == Protocol.DETAIL_VARIED;
  }

  private int room(int start) {
    if (start > Protocol.LIMIT_RECORDED_BYTES) {
      return Protocol.ROOM_LEAST;
    }
    int whole = detail == Protocol.DETAIL_WHOLE ? Protocol.ROOM_WHOLE : Protocol.ROOM_DIGESTS;
    return isForReading() ? READABLE : whole;
  }

  private void abridge(int start) {
    long digest = 0xcbf29ce484222325L;
    for (int at = start; at < out.position(); at++) {
      digest = (digest ^ out.get(at)) * 0x100000001b3L;
    }
    out.position(start);
    if (isForReading()) {
      out.put((byte) Protocol.TAG_UNKNOWN);
    } else {
      out.put((byte) Protocol.TAG_DIGEST).putLong(digest);
    }
  }

  private void write(int position, Object value) {
    Table.Type type = table.types.get(position);
    if (value == null && type.kind() != Kind.VOID) {
      out.put((byte) Protocol.TAG_NULL);
      return;
    }
    switch (type.kind()) {
      case VOID -> variant(0, 0);
      case BOOL -> out.put((byte) Protocol.TAG_BOOL).put((byte) ((Boolean) value ? 1 : 0));
      case INT -> {
        long number = ((Number) value).longValue();
        out.put((byte) Protocol.TAG_SIGNED).putLong(number).putLong(number >> 63);
      }
      case FLOAT -> out.put((byte) Protocol.TAG_FLOAT).putDouble(((Number) value).doubleValue());
      case CHAR -> out.put((byte) Protocol.TAG_CHAR).putInt((Character) value);
      case TEXT, WORDED -> text(value.toString());
      case CHARS -> text(new String((char[]) value));
      case BYTES -> {
        byte[] bytes = (byte[]) value;
        out.put((byte) Protocol.TAG_BYTES).putInt(bytes.length).put(bytes);
      }
      case ENUM -> constant(type.constants().indexOf(((Enum<?>) value).name()));
      case ARRAY -> array(type.element(), value);
      case LIST -> elements(Protocol.TAG_LIST, type, (Collection<?>) value);
      case SET -> elements(Protocol.TAG_UNORDERED, type, (Collection<?>) value);
      case MAP -> elements(Protocol.TAG_UNORDERED, type, ((Map<?, ?>) value).entrySet());
      case OPTIONAL -> optional(type.element(), (Optional<?>) value);
      case PLAIN -> plain(value);
      case RECORD -> parts(type.element(), (Object[]) value);
      default -> out.put((byte) Protocol.TAG_UNKNOWN);
    }
  }

  /** A text with half a character has no form in UTF-8. */
  private void text(String text) {
    if (Blame.namesHarness(text)
        || text.codePoints().anyMatch(it -> Character.getType(it) == Character.SURROGATE)) {
      out.put((byte) Protocol.TAG_UNKNOWN);
    } else {
      putText(out.put((byte) Protocol.TAG_TEXT), text);
    }
  }

  private void constant(int index) {
    if (index < 0) {
      out.put((byte) Protocol.TAG_UNKNOWN);
    } else {
      variant(index, 0);
    }
  }

  private void variant(int index, int fields) {
    out.put((byte) Protocol.TAG_VARIANT).putInt(index).putInt(fields);
  }

  private void optional(int element, Optional<?> value) {
    variant(value.isPresent() ? 1 : 0, value.isPresent() ? 1 : 0);
    value.ifPresent(inner -> write(element, inner));
  }

  private void parts(int status, Object[] parts) {
    variant(0, parts.length);
    for (Object part : parts) {
      if (part instanceof String text) {
        text(text);
      } else {
        write(status, part);
      }
    }
  }

  private void array(int element, Object array) {
    int length = Array.getLength(array);
    if (!writesLengthOnly(length)) {
      out.put((byte) Protocol.TAG_LIST).putInt(length);
      for (int at = 0; at < length; at++) {
        write(element, Array.get(array, at));
      }
    }
  }

  private void elements(int tag, Table.Type type, Collection<?> elements) {
    int size = elements.size();
    if (writesLengthOnly(size)) {
      return;
    }
    out.put((byte) tag).putInt(size);
    int count = 0;
    for (Object element : elements) {
      if (++count > size) {
        break;
      }
      if (type.kind() == Kind.MAP) {
        variant(0, 2);
        write(type.key(), ((Map.Entry<?, ?>) element).getKey());
        write(type.element(), ((Map.Entry<?, ?>) element).getValue());
      } else {
        write(type.element(), element);
      }
    }
    if (count != size) {
      throw new IllegalStateException("its size is not the number of its elements");
    }
  }

  private boolean writesLengthOnly(int length) {
    if (length <= MOST_READABLE_ELEMENTS || !isForReading()) {
      return false;
    }
    if (length > READABLE) {
      throw new BufferOverflowException();
    }
    out.put((byte) Protocol.TAG_LIST).putInt(length);
    for (int at = 0; at < length; at++) {
      out.put((byte) Protocol.TAG_UNKNOWN);
    }
    return true;
  }

  /** The first types of a table are those that a plain value can have. */
  private void plain(Object value) {
    for (int at = 0; table.types.get(at).kind() != Kind.PLAIN; at++) {
      if (table.types.get(at).binaryName().equals(value.getClass().getName())) {
        putText(out.put((byte) Protocol.TAG_DYNAMIC), table.types.get(at).name());
        write(at, value);
        return;
      }
    }
    out.put((byte) Protocol.TAG_UNKNOWN);
  }
}
