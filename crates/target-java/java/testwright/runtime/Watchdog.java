package testwright.runtime;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** Ends a program that waits for what will never come, and vouches for one that only loads. */
final class Watchdog extends Thread {
  private static final int LOOK_MILLIS = 20;
  private static final int LOOKS = 4;
  private static final int PATIENT_LOOKS = 70;

  /** No class takes longer to load and initialise, unless it hangs. */
  private static final int LOOKS_AT_LOADING = 500;

  /** To end a program sooner for being cold would only make the next one as cold. */
  private static final int LOOKS_WHILE_COLD = 75;

  /** It differs for each program, and is 0 between them. */
  volatile int program;

  volatile boolean isPatient;

  private final Thread watched = Thread.currentThread();
  private final ByteBuffer memory;

  Watchdog(ByteBuffer memory) {
    super(Thread.currentThread().getThreadGroup().getParent(), "watchdog");
    this.memory = memory;
    setDaemon(true);
  }

  @Override
  public void run() {
    int seen = 0;
    int looks = 0;
    int idleLooks = 0;
    long steps = 0;
    while (pause()) {
      int now = program;
      looks = now != 0 && now == seen ? looks + 1 : 0;
      boolean isIdle = looks > 0 && steps == Probe.steps && watched.getState() != State.RUNNABLE;
      idleLooks = isIdle ? idleLooks + 1 : 0;
      seen = now;
      steps = Probe.steps;
      int patience = isPatient ? PATIENT_LOOKS : LOOKS;
      if (idleLooks == patience) {
        Halt.because(Protocol.END_OUT_OF_STEPS, "");
        Probe.limit = -1;
        watched.interrupt();
      } else if (idleLooks > patience + LOOKS) {
        Server.die(memory, Protocol.DEATH_OUT_OF_STEPS);
      } else if (looks > 0 && looks % LOOKS == 0 && isExcused(looks)) {
        memory.putInt(Protocol.AT_PULSE, memory.getInt(Protocol.AT_PULSE) + 1);
      }
    }
  }

  private boolean isExcused(int looks) {
    return World.hasLoaded && looks < LOOKS_WHILE_COLD || looks < LOOKS_AT_LOADING && isLoading();
  }

  private boolean isLoading() {
    return Arrays.stream(watched.getStackTrace())
        .map(StackTraceElement::getMethodName)
        .anyMatch(name -> name.matches("<clinit>|loadClass|apart"));
  }

  private static boolean pause() {
    try {
      Thread.sleep(LOOK_MILLIS);
      return true;
    } catch (InterruptedException stopped) {
      return false;
    }
  }
}
