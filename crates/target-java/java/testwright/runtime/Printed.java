package testwright.runtime;

/** What a run of a command line has given. */
public final class Printed {
  private Printed() {}

  /** As {@link Kind#RECORD} has it. A trace of the stack is nothing that a test should expect. */
  public static Object[] of(Object... parts) {
    for (Object part : parts) {
      if (part instanceof String text && text.contains("\n\tat ")) {
        throw Halt.because(Protocol.END_MISMATCHED, "");
      }
    }
    return parts;
  }
}
