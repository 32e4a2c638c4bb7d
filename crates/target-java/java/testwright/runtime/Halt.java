package testwright.runtime;

/** Unwinds a program that must not go on. The subject may catch it, so the cause is kept here. */
final class Halt extends Error {
  static final int NONE = -1;

  private static final long serialVersionUID = 1L;

  /** The protocol's code for the first cause since the program began. */
  static volatile int end = NONE;

  static String words = "";

  private Halt(String words) {
    super(words, null, false, false);
  }

  static Halt because(int cause, String text) {
    if (end == NONE) {
      words = text;
      end = cause;
    }
    return new Halt(text);
  }
}
