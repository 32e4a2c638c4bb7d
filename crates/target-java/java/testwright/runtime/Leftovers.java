package testwright.runtime;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Drops what the JVM itself keeps of a program. */
final class Leftovers {
  private static final VarHandle THREAD_LOCALS = field("java.lang.Thread", "threadLocals");
  private static final VarHandle UNFINALIZED = field("java.lang.ref.Finalizer", "unfinalized");

  private Leftovers() {}

  /** That is far cheaper than a new thread. */
  static void dropThreadLocals() {
    THREAD_LOCALS.set(Thread.currentThread(), (Object) null);
  }

  /** They would run the subject's code in the middle of some later program. */
  static void dropFinalizers() {
    UNFINALIZED.set((Object) null);
  }

  private static VarHandle field(String owner, String name) {
    try {
      Class<?> type = Class.forName(owner);
      return MethodHandles.privateLookupIn(type, MethodHandles.lookup())
          .unreflectVarHandle(type.getDeclaredField(name));
    } catch (ReflectiveOperationException unknown) {
      throw new IllegalStateException(unknown);
    }
  }
}
