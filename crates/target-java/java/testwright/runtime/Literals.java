package testwright.runtime;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** Builds the literals of a request. */
final class Literals {
  /** The literal does not fit its type. */
  static final class Mismatch extends Exception {
    private static final long serialVersionUID = 1L;
  }

  private final Table table;
  private final ByteBuffer in;

  Literals(Table table, ByteBuffer in) {
    this.table = table;
    this.in = in;
  }

  Object read(int position, World world) throws Mismatch, ClassNotFoundException {
    Table.Type type = table.types.get(position);
    int tag = in.get();
    if (tag != tagOf(type.kind())) {
      throw new Mismatch();
    }
    return switch (type.kind()) {
      case BOOL -> in.get() != 0;
      case INT -> integer(type.bits());
      case FLOAT -> type.bits() == Float.SIZE ? (Object) (float) in.getDouble() : in.getDouble();
      case CHAR -> (char) in.getInt();
      // The literals of a test are interned too, which code that compares with == would notice.
      case TEXT -> new String(bytes(), StandardCharsets.UTF_8).intern();
      case CHARS -> new String(bytes(), StandardCharsets.UTF_8).toCharArray();
      case BYTES -> bytes();
      case ENUM ->
          constant(world, world.classOf(position), type.constants().get((int) in.getLong()));
      default -> array(world.classOf(position), type.element(), world);
    };
  }

  private static int tagOf(Kind kind) {
    return switch (kind) {
      case BOOL -> Protocol.TAG_BOOL;
      case INT -> Protocol.TAG_SIGNED;
      case FLOAT -> Protocol.TAG_FLOAT;
      case CHAR -> Protocol.TAG_CHAR;
      case TEXT, CHARS -> Protocol.TAG_TEXT;
      case BYTES -> Protocol.TAG_BYTES;
      case ENUM -> Protocol.TAG_VARIANT;
      case ARRAY -> Protocol.TAG_LIST;
      default -> -1;
    };
  }

  private Object integer(int bits) {
    long number = in.getLong();
    in.getLong();
    return switch (bits) {
      case Byte.SIZE -> (Object) (byte) number;
      case Short.SIZE -> (Object) (short) number;
      case Integer.SIZE -> (Object) (int) number;
      default -> (Object) number;
    };
  }

  private byte[] bytes() {
    byte[] bytes = new byte[in.getInt()];
    in.get(bytes);
    return bytes;
  }

  private Object array(Class<?> type, int element, World world)
      throws Mismatch, ClassNotFoundException {
    int length = in.getInt();
    Object array = Array.newInstance(type.getComponentType(), length);
    for (int at = 0; at < length; at++) {
      Array.set(array, at, read(element, world));
    }
    return array;
  }

  @SuppressWarnings({"rawtypes", "unchecked"})
  private static Object constant(World world, Class<?> type, String name)
      throws ClassNotFoundException {
    // Only this lets a failing initialiser show as it would in a test.
    Enum<?> constant =
        Enum.valueOf((Class) Class.forName(type.getName(), true, type.getClassLoader()), name);
    world.statics.useConstant(constant);
    return constant;
  }
}
