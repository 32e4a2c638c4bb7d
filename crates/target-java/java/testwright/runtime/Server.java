package testwright.runtime;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The harness: it answers the host's requests, as the host's protocol describes them. */
public final class Server {
  /** A program that has done so much work has filled a cache, which is not worth filling again. */
  private static final long STEPS_OF_A_CACHE = 50_000;

  /** The other surroundings take turns at so many copies of the subject's classes. */
  private static final int OTHER_WORLDS = 2;

  /** Far less than a test has, so that no test comes near its end. */
  private static final long STACK_BYTES = 512 << 10;

  private final Table table;
  private final ByteBuffer memory;
  private final ByteBuffer in;
  private final ByteBuffer out;
  private final Interpreter interpreter;
  private final Watchdog watchdog;
  private final Strays strays = new Strays();
  private final World[] worlds = new World[1 + OTHER_WORLDS];
  private int detail;
  private int serial;
  private boolean leaks;

  private Server(Table table) throws IOException, ReflectiveOperationException {
    this.table = table;
    memory = Descriptors.sharedMemory();
    in = part(Protocol.AT_REQUEST, Protocol.AT_RESPONSE);
    out = part(Protocol.AT_RESPONSE, Protocol.AT_NOVELTY);
    interpreter = new Interpreter(table, memory, in);
    watchdog = new Watchdog(memory);
    Probe.open(table.regions);
    Mutants.open(table.mutants);
    Novelty.open(part(Protocol.AT_TABLE, memory.capacity()), table.regions, table.functions.size());
    if (table.isTraced) {
      Trace.open(memory);
    }
  }

  /** The arguments are the files of the table. */
  public static void main(String[] arguments) throws InterruptedException {
    Runnable work =
        () -> {
          java.io.PrintStream complaints = System.err;
          try {
            new Server(new Table(arguments)).serve();
          } catch (IOException | ReflectiveOperationException | RuntimeException | Error failure) {
            complaints.println("fatal: " + failure);
          }
          Runtime.getRuntime().halt(1);
        };
    Thread harness = new Thread(null, work, "harness", STACK_BYTES);
    harness.start();
    // If this thread ended, the JVM would start one that looks like a stray.
    harness.join();
  }

  static void die(ByteBuffer memory, int cause) {
    memory.putInt(Protocol.AT_DEATH, cause);
    Runtime.getRuntime().halt(1);
  }

  private void serve() throws IOException, ReflectiveOperationException {
    Descriptors descriptors = new Descriptors();
    Descriptors.silence();
    Ambient.isSimulated = true;
    Ambient.begin(0, 0);
    watchdog.start();
    try {
      while (descriptors.awaitRequest()) {
        answer();
      }
    } catch (OutOfMemoryError exhausted) {
      die(memory, Protocol.DEATH_OUT_OF_MEMORY);
    }
  }

  private void answer() {
    detail = memory.getInt(Protocol.AT_DETAIL);
    Mutants.active = memory.getInt(Protocol.AT_MUTANT);
    Operands.wantsHints = detail == Protocol.DETAIL_NOVEL;
    Operands.wantsComparisons =
        detail == Protocol.DETAIL_COMPARISONS || detail == Protocol.DETAIL_VARIED;
    watchdog.isPatient = detail == Protocol.DETAIL_PATIENT;
    in.clear();
    out.clear();
    int count = memory.getInt(Protocol.AT_PROGRAMS);
    for (int at = 0; at < count && out.position() < out.capacity() / 2; at++) {
      int next = in.getInt() + in.position();
      int cost = in.getInt();
      int end =
          run(detail == Protocol.DETAIL_VARIED ? memory.getInt(Protocol.AT_VARIATION) + at : 0);
      if (isWanted(end, cost)) {
        report(at, end);
      }
      Novelty.forget();
      memory.putInt(Protocol.AT_RESPONSE_LENGTH, out.position());
      memory.putInt(Protocol.AT_FINISHED, at + 1);
      if (strays.areInTheWay) {
        die(memory, Protocol.DEATH_RETIRED);
      }
      if (end == Protocol.END_DENIED && Halt.words.isEmpty()
          || end == Protocol.END_OUT_OF_STEPS && detail == Protocol.DETAIL_NOVEL) {
        return;
      }
      in.position(next);
    }
  }

  private int run(int variation) {
    int surroundings = memory.getInt(Protocol.AT_SURROUNDINGS);
    int place = surroundings == 0 ? 0 : 1 + surroundings % OTHER_WORLDS;
    if (worlds[place] == null) {
      worlds[place] = new World(table);
      // Elsewhere the state stays, which shows the values that depend on what ran before.
      if (place != 0) {
        worlds[place].statics.ignoreAll();
      }
    }
    worlds[place].enter();
    begin(surroundings, variation);
    Trace.begin();
    int end = interpreter.run(worlds[place], detail, hasValues());
    Trace.end();
    if (Thread.interrupted()) {
      Halt.because(Protocol.END_DENIED, "leave its thread interrupted");
    }
    long steps = Probe.steps;
    leaks = (Ambient.sources & Protocol.SOURCE_THREADS) != 0 && strays.settle();
    end = Halt.end == Halt.NONE ? end : Halt.end;
    if (Interpreter.isDenied()) {
      Halt.words = "";
      end = Protocol.END_DENIED;
    }
    watchdog.program = 0;
    Operands.isListening = false;
    Probe.limit = Long.MAX_VALUE;
    if (steps < STEPS_OF_A_CACHE || end != Protocol.END_COMPLETED || isMutated()) {
      worlds[place].statics.restore(hasValues() ? Statics.CLOSELY : Statics.BRIEFLY);
    } else {
      worlds[place].statics.accept();
    }
    if (Interpreter.isTainted) {
      Interpreter.isTainted = false;
      worlds[place] = null;
    }
    Scratch.clear();
    Leftovers.dropFinalizers();
    Probe.steps = steps;
    return end;
  }

  private void begin(int surroundings, int variation) {
    Ambient.begin(surroundings, variation);
    Probe.reset();
    Mutants.reset();
    Operands.COMPARISONS.clear();
    Operands.isListening = Operands.wantsHints || Operands.wantsComparisons;
    Halt.end = Halt.NONE;
    Probe.limit = detail == Protocol.DETAIL_PATIENT ? Probe.PATIENT_STEPS : Probe.STEPS;
    memory.putInt(Protocol.AT_DENIED, 0);
    memory.putInt(Protocol.AT_RETURNED, 0);
    watchdog.program = ++serial | Integer.MIN_VALUE;
  }

  private boolean isMutated() {
    return Mutants.active != Protocol.MUTANT_NONE;
  }

  private boolean hasValues() {
    return switch (detail) {
      case Protocol.DETAIL_VALUES, Protocol.DETAIL_DIGESTS -> true;
      case Protocol.DETAIL_WHOLE, Protocol.DETAIL_VARIED -> true;
      default -> false;
    };
  }

  private boolean isWanted(int end, int cost) {
    if (detail != Protocol.DETAIL_NOVEL) {
      return true;
    }
    if (end == Protocol.END_COMPLETED || end == Protocol.END_STOPPED) {
      return Novelty.isNews(cost, interpreter.lastFunction, interpreter.hasFailed);
    }
    Novelty.forget();
    return end != Protocol.END_MISMATCHED;
  }

  private void report(int position, int end) {
    out.putInt(position).put((byte) end);
    if (end == Protocol.END_PANICKED) {
      reportFault(interpreter.fault);
    } else if (end == Protocol.END_ABORTED || end == Protocol.END_DENIED) {
      Recorder.putText(out, Halt.words);
    }
    out.putLong(Probe.steps).putInt(interpreter.returned).put(interpreter.records.flip());
    int regions = Probe.touchedCount;
    out.putInt(regions);
    for (int at = 0; at < regions; at++) {
      out.putInt(Probe.touched[at]);
    }
    Novelty.report(out);
    reportComparisons();
    Mutants.report(out);
    if (hasValues()) {
      out.putInt(0).putInt(0).putInt(0).put((byte) (leaks ? 1 : 0)).putInt(Ambient.sources);
    }
  }

  private void reportFault(Throwable fault) {
    String message = Blame.message(fault);
    String words = "uncaught " + fault.getClass().getSimpleName();
    words += message == null ? "" : ": " + message.substring(0, Math.min(message.length(), 400));
    StackTraceElement[] frames = fault.getStackTrace();
    int site = Blame.site(frames, table);
    Recorder.putText(out, fault.getClass().getName());
    Recorder.putText(out.put((byte) 1), words);
    Recorder.putText(out, site < 0 ? "" : Blame.file(frames[site]));
    out.putInt(site < 0 ? 0 : Math.max(0, frames[site].getLineNumber()));
  }

  private void reportComparisons() {
    Object[] all = Operands.COMPARISONS.toArray();
    out.putInt(all.length);
    for (Object one : all) {
      Operands.Comparison comparison = (Operands.Comparison) one;
      out.put((byte) comparison.bytes());
      if (comparison.bytes() == 0) {
        Recorder.putText(out, comparison.leftText());
        Recorder.putText(out, comparison.rightText());
      } else {
        out.putLong(comparison.left()).putLong(comparison.right());
      }
    }
  }

  private ByteBuffer part(int from, int to) {
    return memory.slice(from, to - from).order(ByteOrder.LITTLE_ENDIAN);
  }
}
