package testwright.runtime;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The terms of one method's variables and stack, which traced code keeps in step through these
 * hooks. A slot without a term has a plain value. The operands of an instruction lie from a base
 * on, and its result takes the place of the first.
 */
public final class Shadow {
  /** In a list of moves, the source of a plain value. */
  public static final char PLAIN = 0xffff;

  private static final int IALOAD = 46;
  private static final int IASTORE = 79;
  private static final int IADD = 96;
  private static final int INEG = 116;
  private static final int ISHL = 120;
  private static final int I2L = 133;
  private static final int L2I = 136;
  private static final int I2B = 145;
  private static final int I2C = 146;
  private static final int I2S = 147;
  private static final int LCMP = 148;
  private static final int IFEQ = 153;
  private static final int IF_ACMPEQ = 165;
  private static final int IRETURN = 172;
  private static final int GETSTATIC = 178;
  private static final int PUTSTATIC = 179;
  private static final int GETFIELD = 180;
  private static final int PUTFIELD = 181;
  private static final int INSTANCEOF = 193;
  private static final int IFNULL = 198;

  /** That of each method which runs outside a trace. */
  private static final Shadow IDLE = new Shadow(0);

  /** The call that traced code has made last, until a method takes its arguments. */
  private static Invocation calling;

  private final Term[] slots;
  private Invocation caller;
  private Invocation callee;

  private Shadow(int size) {
    slots = new Term[size];
  }

  /** Each character of {@code parameters} is the slot of one. */
  public static Shadow enter(String method, String parameters, int size) {
    if (!Trace.isOn()) {
      return IDLE;
    }
    Shadow shadow = new Shadow(size);
    Term[] terms = calling == null ? null : calling.enter(method, parameters.length());
    if (terms != null) {
      shadow.caller = calling;
      calling = null;
      for (int at = 0; at < terms.length; at++) {
        shadow.slots[parameters.charAt(at)] = terms[at];
      }
    }
    return shadow;
  }

  /** Each move is two characters: a slot, and the one whose term it gets. */
  public void move(String moves) {
    if (this != IDLE) {
      Term[] old = moves.length() == 2 ? slots : slots.clone();
      for (int at = 0; at < moves.length(); at += 2) {
        slots[moves.charAt(at)] = moves.charAt(at + 1) == PLAIN ? null : old[moves.charAt(at + 1)];
      }
    }
  }

  /** Before an instruction that computes, loads, stores or returns. */
  public void step(Object[] operands, int base, int opcode, String detail) {
    if (!isOn()) {
      return;
    }
    switch (opcode) {
      case GETSTATIC -> slots[base] = Heap.get(IDLE, detail);
      case PUTSTATIC -> Heap.put(IDLE, detail, slots[base]);
      case GETFIELD -> slots[base] = Heap.get(receiver(operands, base), detail);
      case PUTFIELD -> Heap.put(receiver(operands, base), detail, slots[base + 1]);
      case INSTANCEOF -> slots[base] = isInstance(Heap.tag(slots[base], operands[0]), detail);
      default -> {
        if (opcode < IRETURN) {
          slots[base] =
              opcode < IADD ? access(operands, base, opcode) : compute(operands, base, opcode);
        } else if (caller != null) {
          caller.result = slots[base];
        }
      }
    }
  }

  /** Before a call. The method is its class, a dot, its name and its descriptor. */
  public void call(Object[] operands, int base, String method) {
    if (isOn()) {
      callee =
          new Invocation(method, operands, Arrays.copyOfRange(slots, base, base + operands.length));
      calling = callee;
    }
  }

  /** After a call. It gives the result, or an equal box in its place. */
  public static Object returned(Object result, Shadow shadow, int base) {
    if (!shadow.isOn() || shadow.callee == null) {
      return result;
    }
    calling = null;
    Object own = shadow.callee.finish(result);
    shadow.slots[base] = shadow.callee.result;
    return own;
  }

  /** Before a conditional jump. Its region is that of jumping, or -1. */
  public void jump(Object[] operands, int base, int opcode, int site, int region) {
    if (!isOn()) {
      return;
    }
    Term second = operands.length == 2 ? slots[base + 1] : null;
    Object other = operands.length == 2 ? operands[1] : opcode < IFNULL ? 0 : null;
    Term jumps;
    if (opcode < IF_ACMPEQ) {
      jumps =
          NumberModels.relate(
              (opcode - IFEQ) % 6,
              Heap.number(slots[base], operands[0]),
              Heap.number(second, other));
    } else {
      Term same = same(slots[base], operands[0], second, other);
      jumps = opcode == IF_ACMPEQ || opcode == IFNULL ? same : same.not();
    }
    branch(site, region, jumps, false, slots[base] == Term.FLOATING);
  }

  /**
   * Before a switch. Each target is its region, a colon and its keys, and the last is the default.
   */
  public void choose(Object[] operands, int base, int site, String targets) {
    if (!isOn()) {
      return;
    }
    Term key = Heap.number(slots[base], operands[0]);
    Term none = Term.TRUE;
    List<Trace.Side> sides = new ArrayList<>();
    for (String target : targets.split(";")) {
      String[] numbers = target.split("[:,]");
      Term any = Term.FALSE;
      for (int at = 1; at < numbers.length; at++) {
        any = any.apply('|', key.equal(key.like(Integer.parseInt(numbers[at]))));
      }
      Term condition = numbers.length == 1 ? none : any;
      Trace.Side side = new Trace.Side(sides.size(), condition, Integer.parseInt(numbers[0]));
      sides.add(condition.value == 1 ? 0 : sides.size(), side);
      none = none.apply('&', any.not());
    }
    Trace.steps += targets.length();
    Trace.branch(site, sides, false, slots[base] == Term.FLOATING);
  }

  /** Stands for a jump whose two sides both run. {@link #select} then takes the results of one. */
  public static boolean fork(boolean jumps, int region) {
    return jumps;
  }

  public static long select(boolean jumps, long then, long otherwise) {
    return jumps ? then : otherwise;
  }

  static void branch(int site, int region, Term jumps, boolean isMerged, boolean throughFloats) {
    Trace.Side yes = new Trace.Side(0, jumps, region);
    Trace.Side no = new Trace.Side(1, jumps.not(), region < 0 ? region : region + 1);
    Trace.branch(
        site, jumps.value == 1 ? List.of(yes, no) : List.of(no, yes), isMerged, throughFloats);
  }

  /** Tags tell null and the constants of an enum apart, and no other objects. */
  static Term same(Term first, Object one, Term second, Object other) {
    boolean areTold = one == null || other == null || one instanceof Enum && other instanceof Enum;
    Term same = Heap.tag(first, one).equal(Heap.tag(second, other));
    Term plain = one == other ? Term.TRUE : Term.FALSE;
    return areTold && same.value == plain.value ? same : plain;
  }

  private boolean isOn() {
    return this != IDLE && Trace.isOn() && ++Trace.steps > 0;
  }

  /** The fields of another constant of its enum would be others. */
  private Object receiver(Object[] operands, int base) {
    if (operands[0] instanceof Enum) {
      Trace.pin(Heap.tag(slots[base], operands[0]));
    }
    return operands[0];
  }

  /** The classes are those that are known to be subtypes. */
  private static Term isInstance(Term tag, String classes) {
    Term any = Term.FALSE;
    for (String name : tag.isConstant ? new String[0] : classes.split(",")) {
      any = any.apply('|', tag.equal(tag.like(Heap.tagOf(name))));
    }
    return any.asFlag();
  }

  private Term access(Object[] operands, int base, int opcode) {
    Object array = operands[0];
    Term index = Heap.number(slots[base + 1], operands[1]);
    if (array == null || !Trace.decide("index", index.below(index.like(Array.getLength(array))))) {
      return null;
    }
    if (opcode >= IALOAD && opcode < IASTORE) {
      return Heap.element(array, index);
    }
    Heap.put(array, Trace.pin(index), slots[base + 2]);
    return null;
  }

  private Term compute(Object[] operands, int base, int opcode) {
    int last = operands.length - 1;
    if (isPlain(slots[base]) && isPlain(slots[base + last])) {
      return null;
    }
    boolean hasFloats = Heap.isFloat(operands[0]) || slots[base] == Term.FLOATING;
    if (hasFloats || slots[base + last] == Term.FLOATING) {
      return Term.FLOATING;
    }
    Term a = Heap.number(slots[base], operands[0]);
    Term b = Heap.number(slots[base + last], operands[last]);
    if (opcode < INEG) {
      char operator = Mutants.OPERATORS.charAt((opcode - IADD) / 4);
      boolean fails = "/%".indexOf(operator) >= 0 && Trace.decide("zero", b.equal(b.like(0)));
      return fails ? null : a.apply(operator, b);
    } else if (opcode < ISHL) {
      return a.like(0).apply('-', a);
    } else if (opcode < I2L) {
      char operator = "<>u&|^".charAt((opcode - ISHL) / 2);
      boolean isShift = "<>u".indexOf(operator) >= 0;
      return a.apply(operator, isShift ? b.apply('&', a.width - 1).resize(a.width, false) : b);
    }
    return switch (opcode) {
      case I2L, L2I -> a.resize(opcode == I2L ? Long.SIZE : Integer.SIZE, true);
      case I2B, I2C, I2S ->
          a.resize(opcode == I2B ? Byte.SIZE : Short.SIZE, false)
              .resize(Integer.SIZE, opcode != I2C);
      case LCMP -> a.compare(b);
      default -> {
        Trace.concretise();
        yield Term.FLOATING;
      }
    };
  }

  static boolean isPlain(Term term) {
    return term == null || term.isConstant;
  }
}
