package testwright.runtime;

import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** The threads that programs have left behind. */
final class Strays {
  private static final int MOST = 48;
  private static final int GRACE_MILLIS = 3;

  /** One of them still works, or there are too many, so the process has to make way. */
  boolean areInTheWay;

  private final Set<Thread> known = Collections.newSetFromMap(new WeakHashMap<>());

  Strays() {
    known.addAll(Thread.getAllStackTraces().keySet());
  }

  /** Makes something whose threads are no program's. */
  static <T> T apart(Callable<T> maker) {
    FutureTask<T> task = new FutureTask<>(maker);
    new Thread(Thread.currentThread().getThreadGroup().getParent(), task).start();
    // To wait would look like a hang.
    while (!task.isDone()) {
      Thread.yield();
    }
    try {
      return task.get();
    } catch (InterruptedException | ExecutionException failed) {
      throw new NoClassDefFoundError("" + failed);
    }
  }

  /** Stops those that can be stopped, and says whether the last program has left any. */
  boolean settle() {
    Thread[] all = new Thread[MOST + 1];
    int count = Thread.enumerate(all);
    boolean hasLeft = false;
    for (Thread thread : Arrays.copyOf(all, count)) {
      if (thread != Thread.currentThread() && known.add(thread) && !ends(thread)) {
        hasLeft = true;
        if (thread.getState() == Thread.State.RUNNABLE) {
          Halt.because(Protocol.END_DENIED, "leave a thread at work");
        }
        int end = Halt.end;
        Probe.limit = -1;
        thread.interrupt();
        areInTheWay |= !ends(thread) && thread.getState() == Thread.State.RUNNABLE;
        // How it was stopped is not how the program ended.
        Halt.end = end;
      }
    }
    areInTheWay |= count > MOST;
    return hasLeft;
  }

  private static boolean ends(Thread thread) {
    try {
      thread.join(GRACE_MILLIS);
    } catch (InterruptedException meantForTheProgram) {
      // The program is over.
    }
    return !thread.isAlive();
  }
}
