package testwright.runtime;

import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The record of one traced program: its terms, inputs, branches and states. The request and the
 * record are words at the end of the shared memory, which `src/harness/tracer.rs` describes.
 */
final class Trace {
  /** One way out of a branch. The region is -1 if it has none. */
  record Side(int number, Term condition, int region) {}

  /** The site of the branches that only tie a value down. */
  private static final int NO_SITE = 0;

  private static final int BYTES = 8 << 20;
  private static final int HEADER_WORDS = 3;
  private static final int MOST_BRANCHES = 4096;

  /** Null unless a program is being traced. */
  static Thread thread;

  /** The position of the present call of the program. */
  static int call;

  static long steps;

  private static LongBuffer words;
  private static long nodes;
  private static int branches;
  private static boolean isPartial;
  private static boolean hasConcretised;
  private static final BitSet FOCUS = new BitSet();
  private static final Set<Integer> CONSTANT_SIDES = new HashSet<>();

  private static long watchedCall;
  private static int watchedBefore;
  private static int watchedAfter;

  /** Null unless the watched object is to be loosened. */
  private static Map<Long, Long> loosened;

  private Trace() {}

  static void open(ByteBuffer memory) {
    words = memory.slice(memory.capacity() - BYTES, BYTES).order(memory.order()).asLongBuffer();
  }

  static void begin() {
    if (words == null) {
      return;
    }
    watchedCall = words.position(HEADER_WORDS).get();
    watchedBefore = (int) words.get();
    watchedAfter = (int) words.get();
    long cells = words.get();
    loosened = cells < 0 ? null : new HashMap<>();
    for (; cells > 0; cells--) {
      loosened.put(words.get(), words.get());
    }
    FOCUS.clear();
    for (long regions = words.get(); regions > 0; regions--) {
      FOCUS.set((int) words.get());
    }
    words.position(HEADER_WORDS);
    CONSTANT_SIDES.clear();
    Inputs.count = 0;
    nodes = steps = branches = 0;
    isPartial = hasConcretised = false;
    thread = Thread.currentThread();
  }

  static void end() {
    if (words != null) {
      thread = null;
      Heap.clear();
      words.put(0, new long[] {words.position(), isPartial ? 1 : 0, steps});
    }
  }

  /** Neither an initialiser nor the reading of a value is a part of the program. */
  static boolean isOn() {
    return thread == Thread.currentThread() && !isPartial && !Probe.isMuted();
  }

  static void beforeCall(Object[] arguments) {
    if (isOn() && call == watchedCall && watchedBefore >= 0) {
      Cells.record('[', arguments[watchedBefore], loosened);
    }
  }

  static void afterCall(Object[] arguments, Object result) {
    if (isOn() && call == watchedCall) {
      Cells.record(']', watchedAfter < 0 ? result : arguments[watchedAfter], null);
    }
  }

  /** Gives its position. */
  static long node(char symbol, int width, long first, long second, long third) {
    put(symbol, width, first, second, third);
    return nodes++;
  }

  static void put(long... record) {
    isPartial |= words.remaining() < record.length;
    if (!isPartial) {
      words.put(record);
    }
  }

  /** The taken side comes first. The effects of merged sides hold whichever is taken. */
  static void branch(int site, List<Side> sides, boolean isMerged, boolean throughFloats) {
    Side taken = sides.get(0);
    boolean isWanted = taken.region() >= 0 && FOCUS.get(taken.region());
    if (taken.condition().isConstant && !(isWanted && CONSTANT_SIDES.add(taken.region()))) {
      return;
    }
    record(site, isMerged ? Term.TRUE : taken.condition(), throughFloats, sides);
  }

  /** A branch in a method of the JDK. It says whether the condition holds. */
  static boolean decide(String site, Term condition) {
    boolean holds = condition.value == 1;
    Side yes = new Side(0, condition, -1);
    Side no = new Side(1, condition.not(), -1);
    branch(site.hashCode(), holds ? List.of(yes, no) : List.of(no, yes), false, false);
    return holds;
  }

  /** The rest of the trace holds only under this condition, which is met. */
  static void require(Term condition) {
    branch(NO_SITE, List.of(new Side(0, condition, -1)), false, false);
  }

  static int pin(Term number) {
    require(number.equal(number.like(number.value)));
    return (int) number.value;
  }

  /** Something that depends on an input goes on as a plain value, so this path proves nothing. */
  static void concretise() {
    if (!hasConcretised) {
      hasConcretised = true;
      record(NO_SITE, Term.TRUE, false, List.of(new Side(0, Term.TRUE, -1)));
    }
  }

  private static void record(int site, Term constraint, boolean throughFloats, List<Side> sides) {
    long[] head = {'B', site, call, constraint.position(), throughFloats ? 1 : 0, sides.size()};
    LongBuffer record = LongBuffer.allocate(head.length + 3 * sides.size()).put(head);
    sides.forEach(it -> record.put(it.number()).put(it.condition().position()).put(it.region()));
    isPartial |= ++branches > MOST_BRANCHES;
    put(record.array());
  }
}
