package testwright.runtime;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Makes the calls of one program. */
final class Interpreter {
  private static final int GOES_ON = -1;
  private static final int NO_TYPE = -1;

  /** The memory that holds the sandbox's flag. Null where tests run. */
  private static ByteBuffer shared;

  /** An initialiser has been denied something, and so may have left its class unlike a real one. */
  static boolean isTainted;

  /** The records of the calls that have returned. */
  final ByteBuffer records =
      ByteBuffer.allocate(2 * Protocol.LIMIT_RECORDED_BYTES).order(ByteOrder.LITTLE_ENDIAN);

  int returned;
  int lastFunction;
  boolean hasFailed;

  /** What has ended it as a panic. */
  Throwable fault;

  private final Table table;
  private final ByteBuffer in;
  private final Literals literals;
  private final Recorder recorder;
  private final Object[] results = new Object[Protocol.LIMIT_CALLS];
  private final int[] types = new int[Protocol.LIMIT_CALLS];
  private final boolean[] raised = new boolean[Protocol.LIMIT_CALLS];

  /** For each argument of the present call, the type of its parameter and the type that it has. */
  private final int[] wanted = new int[256];

  private final int[] given = new int[256];
  private World world;
  private boolean hasValues;
  private boolean hasNull;

  Interpreter(Table table, ByteBuffer memory, ByteBuffer in) {
    shared = memory;
    this.table = table;
    this.in = in;
    literals = new Literals(table, in);
    recorder = new Recorder(table, records);
  }

  static void afterInitialiser() {
    isTainted |= shared != null && isDenied();
  }

  static boolean isDenied() {
    VarHandle.acquireFence();
    return shared.getInt(Protocol.AT_DENIED) != 0;
  }

  /** Gives the protocol's code for its end. An exception of our own making counts as a mismatch. */
  int run(World place, int detail, boolean withValues) {
    world = place;
    hasValues = withValues;
    hasNull = false;
    hasFailed = false;
    returned = 0;
    records.clear();
    recorder.begin(detail);
    int count = in.getInt();
    int end = GOES_ON;
    while (end == GOES_ON && returned < count) {
      end = call();
    }
    java.util.Arrays.fill(results, 0, returned, null);
    return end == GOES_ON ? Protocol.END_COMPLETED : end;
  }

  private int call() {
    int position = in.getInt();
    int valueType = in.getInt();
    boolean mayRaise = in.getInt() != NO_TYPE;
    Table.Function function = table.functions.get(position);
    Object[] arguments = new Object[in.getInt()];
    Object result;
    Blame.Verdict verdict = null;
    Trace.call = returned;
    try {
      if (!gather(arguments)) {
        return Protocol.END_STOPPED;
      }
      hasNull |= function.givesNull();
      result = invoke(position, function, arguments);
    } catch (Literals.Mismatch mismatch) {
      return Protocol.END_MISMATCHED;
    } catch (OutOfMemoryError exhausted) {
      throw exhausted;
    } catch (Throwable thrown) {
      if (Halt.end != Halt.NONE) {
        return Halt.end;
      }
      if (thrown instanceof StackOverflowError) {
        Halt.because(Protocol.END_ABORTED, "stack overflow");
        return Halt.end;
      }
      fault = causeOf(thrown);
      verdict =
          fault == thrown ? Blame.judge(thrown, table, function, hasNull) : Blame.Verdict.FAULT;
      boolean isBehaviour = verdict == Blame.Verdict.MEANT || verdict == Blame.Verdict.ANNOUNCED;
      // Only by its own class can it be told from the same one that another version does not
      // announce.
      boolean isVague =
          table.isStrict
              && thrown instanceof RuntimeException
              && verdict == Blame.Verdict.ANNOUNCED
              && !table.errors.containsKey(thrown.getClass().getName());
      if (!isBehaviour || !mayRaise || isVague) {
        boolean counts =
            verdict == Blame.Verdict.FAULT
                || Mutants.active != Protocol.MUTANT_NONE
                || table.isStrict;
        return counts ? Protocol.END_PANICKED : Protocol.END_MISMATCHED;
      }
      result = thrown;
    }
    if (Halt.end != Halt.NONE || isDenied()) {
      return Protocol.END_STOPPED;
    }
    note(function, valueType, arguments, result, verdict);
    lastFunction = position;
    return GOES_ON;
  }

  private Object invoke(int position, Table.Function function, Object[] arguments)
      throws Throwable {
    Trace.beforeCall(arguments);
    Object result = world.thunks(position).call(position, arguments);
    Trace.afterCall(arguments, result);
    String changed = function.isCommand() ? world.statics.restore(Statics.WHOLLY) : null;
    if (changed != null) {
      Ambient.refuse("change the static field " + changed + ", which its test could not put back");
    }
    if (result instanceof String text && Blame.namesHarness(text)) {
      Ambient.refuse("tell who has called it");
    }
    return result;
  }

  /** Says whether the program can go on. After an exception, a test can only look at that. */
  private boolean gather(Object[] arguments) throws Literals.Mismatch, ClassNotFoundException {
    boolean mayGoOn = table.goesOn || returned == 0 || !raised[returned - 1];
    for (int at = 0; at < arguments.length; at++) {
      int kind = in.get();
      wanted[at] = in.getInt();
      given[at] = wanted[at];
      if (kind == Protocol.ARGUMENT_LITERAL) {
        arguments[at] = literals.read(wanted[at], world);
        if (Trace.isOn()) {
          new Inputs(table, at).bind(arguments, at, wanted[at]);
        }
      } else if (kind == Protocol.ARGUMENT_NULL) {
        hasNull = true;
      } else {
        int source = in.getInt();
        if (results[source] == null || raised[source] != (kind == Protocol.ARGUMENT_ERROR)) {
          return false;
        }
        mayGoOn |= raised[source];
        arguments[at] = results[source];
        given[at] = types[source];
      }
    }
    return mayGoOn;
  }

  /** The verdict is null unless the result is an exception. */
  private void note(
      Table.Function function, int type, Object[] arguments, Object result, Blame.Verdict verdict) {
    hasFailed = verdict != null || result == null && function.isNullable();
    results[returned] = result;
    types[returned] = type;
    raised[returned] = verdict != null;
    records.put((byte) (hasFailed ? 1 : 0));
    if (hasValues) {
      if (verdict == null) {
        recorder.record(type, result);
      } else {
        recorder.recordError((Throwable) result, verdict == Blame.Verdict.MEANT);
      }
      noteChanges(verdict == null || table.goesOn ? function.changed() : 0, arguments);
    }
    shared.put(Protocol.AT_FAILED + returned, (byte) (hasFailed ? 1 : 0));
    shared.putInt(Protocol.AT_RETURNED, ++returned);
  }

  private void noteChanges(long changed, Object[] arguments) {
    int start = records.position();
    int count = 0;
    records.putInt(0);
    for (int at = 0; at < Math.min(arguments.length, Long.SIZE); at++) {
      if ((changed >> at & 1) != 0 && arguments[at] != null) {
        count++;
        records.putInt(at);
        if (given[at] == wanted[at]) {
          recorder.record(wanted[at], arguments[at]);
        } else {
          recorder.recordAs(given[at], arguments[at]);
        }
      }
    }
    records.putInt(start, count);
  }

  /** What has made an initialiser fail, the first time and every later one. */
  private Throwable causeOf(Throwable thrown) {
    if (thrown instanceof ExceptionInInitializerError && thrown.getCause() != null) {
      for (StackTraceElement frame : thrown.getCause().getStackTrace()) {
        if (frame.getMethodName().equals("<clinit>")) {
          world.failures.put(frame.getClassName(), thrown.getCause());
        }
      }
      return thrown.getCause();
    }
    String words = thrown instanceof NoClassDefFoundError ? "" + thrown.getMessage() : "";
    return world.failures.getOrDefault(words.substring(words.lastIndexOf(' ') + 1), thrown);
  }
}
