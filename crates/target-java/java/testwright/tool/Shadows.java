package testwright.tool;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.BasicInterpreter;
import org.objectweb.asm.tree.analysis.BasicValue;
import org.objectweb.asm.tree.analysis.Frame;
import testwright.runtime.Shadow;

/** Has a method with probes keep a {@link Shadow} of its variables and its stack. */
final class Shadows implements Opcodes {
  static final String PROBE = "testwright/runtime/Probe";

  private static final String SHADOW = Type.getInternalName(Shadow.class);
  private static final String BOXES =
      "Ljava/lang/(Boolean|Character|Byte|Short|Integer|Long|Float|Double);";
  private static final int MOST_SUBCLASSES = 32;

  /** It gives the very value that an instruction only passes on, and otherwise a new one. */
  private static final BasicInterpreter KEEPING =
      new BasicInterpreter(ASM9) {
        @Override
        public BasicValue unaryOperation(AbstractInsnNode step, BasicValue value)
            throws AnalyzerException {
          return step.getOpcode() == CHECKCAST ? value : super.unaryOperation(step, value);
        }
      };

  private final Classes classes;
  private final ClassNode owner;
  private final MethodNode method;

  /** The variable of the shadow. The slots of the stack follow those of the variables too. */
  private int own;

  /** No hook may be given an object before its constructor has called another. */
  private boolean isUnmade;

  private int unmadeOthers;

  Shadows(Classes classes, ClassNode owner, MethodNode method) {
    this.classes = classes;
    this.owner = owner;
    this.method = method;
    isUnmade = method.name.equals("<init>");
  }

  /** That of jumping, or -1 if the jump has no probe. */
  static int regionOf(JumpInsnNode jump) {
    boolean isProbed =
        jump.getPrevious() instanceof MethodInsnNode call
            && call.owner.equals(PROBE)
            && call.desc.endsWith("Z");
    int region = isProbed ? pushedBy(jump.getPrevious().getPrevious()) : 0;
    return !isProbed ? -1 : region < 0 ? ~region : region;
  }

  /** The slots that a variable of this type in a frame takes. */
  static int size(Object type) {
    return type == LONG || type == DOUBLE ? 2 : 1;
  }

  void rewrite() throws AnalyzerException {
    InsnList code = method.instructions;
    for (AbstractInsnNode step : code.toArray()) {
      if (step instanceof IincInsnNode gain) {
        code.insert(
            step,
            Code.of(
                new VarInsnNode(ILOAD, gain.var),
                gain.incr,
                Code.op(IADD),
                new VarInsnNode(ISTORE, gain.var)));
        code.remove(step);
      }
    }
    new Merges(method).rewrite();
    Frame<BasicValue>[] frames =
        new Analyzer<>(new BasicInterpreter()).analyzeAndComputeMaxs(owner.name, method);
    own = method.maxLocals;
    AbstractInsnNode[] steps = code.toArray();
    // A hook is chosen by the neighbours of its instruction, so none is planted before all are.
    List<Runnable> plantings = new ArrayList<>();
    for (int at = 0; at < steps.length; at++) {
      AbstractInsnNode step = steps[at];
      if (step instanceof FrameNode frame) {
        declareIn(frame);
      } else if (frames[at] != null && step.getOpcode() >= 0 && !isOurs(step)) {
        InsnList[] hooks =
            hooks(step, frames[at], (owner.name + method.name + method.desc).hashCode() + at);
        plantings.add(() -> code.insertBefore(step, hooks[0]));
        plantings.add(() -> code.insert(step, hooks[1]));
      }
    }
    plantings.forEach(Runnable::run);
    code.insert(entry());
  }

  /** A hook without a result, or the number that is pushed for one. */
  private static boolean isOurs(AbstractInsnNode step) {
    AbstractInsnNode user =
        step instanceof IntInsnNode && step.getOpcode() == SIPUSH ? step.getNext() : step;
    return user instanceof MethodInsnNode call
        && call.owner.startsWith("testwright/runtime/")
        && call.desc.endsWith("V");
  }

  /** What goes before the instruction, and what goes after it. */
  private InsnList[] hooks(AbstractInsnNode step, Frame<BasicValue> frame, int site)
      throws AnalyzerException {
    Frame<BasicValue> before = new Frame<>(frame);
    Map<BasicValue, Integer> places = new IdentityHashMap<>();
    for (int slot = 0; slot < own + before.getStackSize(); slot++) {
      BasicValue value = new BasicValue(valueAt(before, slot).getType());
      places.put(value, slot);
      if (slot < own) {
        before.setLocal(slot, value);
      } else {
        before.setStack(slot - own, value);
      }
    }
    Frame<BasicValue> after = new Frame<>(before);
    after.execute(step, KEEPING);
    int top = own + after.getStackSize();
    boolean gives = top > own && !places.containsKey(valueAt(after, top - 1));
    int base = gives ? top - 1 : top;
    List<Type> operands =
        IntStream.range(base, own + before.getStackSize())
            .mapToObj(slot -> valueAt(before, slot).getType())
            .toList();

    int opcode = step.getOpcode();
    unmadeOthers += opcode == NEW ? 1 : 0;
    if (opcode >= INVOKEVIRTUAL && opcode <= INVOKEDYNAMIC) {
      return aroundCall(step, operands, base);
    }
    InsnList hook = hookBefore(step, site);
    if (hook != null) {
      return new InsnList[] {withOperands(operands, 0, Code.of(base, hook)), Code.of()};
    }
    StringBuilder moves = new StringBuilder();
    for (int slot = 0; slot < top; slot++) {
      BasicValue value = valueAt(after, slot);
      if (value.getType() != null && places.getOrDefault(value, -1) != slot) {
        moves
            .append((char) slot)
            .append((char) (int) places.getOrDefault(value, (int) Shadow.PLAIN));
      }
    }
    InsnList move =
        Code.of(new VarInsnNode(ALOAD, own), new LdcInsnNode(moves.toString()), hook("move"));
    return new InsnList[] {Code.of(), moves.isEmpty() ? Code.of() : move};
  }

  /** Its arguments after the base, and its call. Null for an instruction that only moves values. */
  private InsnList hookBefore(AbstractInsnNode step, int site) {
    int opcode = step.getOpcode();
    if (step instanceof JumpInsnNode jump) {
      return opcode == GOTO ? null : Code.of(opcode, site, regionOf(jump), hook("jump"));
    } else if (step instanceof TableSwitchInsnNode table) {
      List<Integer> keys = IntStream.rangeClosed(table.min, table.max).boxed().toList();
      return Code.of(site, targets(keys, table.labels, table.dflt), hook("choose"));
    } else if (step instanceof LookupSwitchInsnNode lookup) {
      return Code.of(site, targets(lookup.keys, lookup.labels, lookup.dflt), hook("choose"));
    }
    String detail = "";
    if (step instanceof FieldInsnNode field && !(isUnmade && opcode == PUTFIELD)) {
      detail = opcode < GETFIELD ? field.owner + "." + field.name : field.name;
    } else if (opcode == INSTANCEOF) {
      detail = subclasses(((TypeInsnNode) step).desc);
    } else if (!(opcode >= IALOAD && opcode <= SALOAD
        || opcode >= IASTORE && opcode <= SASTORE
        || opcode >= IADD && opcode <= DCMPG
        || opcode >= IRETURN && opcode <= ARETURN)) {
      return null;
    }
    return Code.of(opcode, new LdcInsnNode(detail), hook("step"));
  }

  private InsnList[] aroundCall(AbstractInsnNode step, List<Type> operands, int base) {
    String name;
    String descriptor;
    boolean givesText = false;
    if (step instanceof MethodInsnNode call) {
      name = call.owner + "." + call.name;
      descriptor = call.desc;
      givesText = name.matches("java/lang/String(Builder)?\\.<init>") && base > own;
    } else {
      // Such a call is named by a letter for the type of each operand.
      InvokeDynamicInsnNode site = (InvokeDynamicInsnNode) step;
      descriptor = site.desc;
      name =
          site.bsm.getOwner()
              + "."
              + Stream.of(Type.getArgumentTypes(descriptor))
                  .map(it -> it.getDescriptor().substring(0, 1))
                  .collect(Collectors.joining());
    }
    boolean isConstructor = name.endsWith(".<init>");
    isUnmade &= !(isConstructor && unmadeOthers == 0);
    unmadeOthers -= isConstructor && unmadeOthers > 0 ? 1 : 0;
    InsnList before =
        withOperands(
            operands,
            isConstructor ? 1 : 0,
            Code.of(base, new LdcInsnNode(name + descriptor), hook("call")));

    Type result = Type.getReturnType(descriptor);
    InsnList returned =
        Code.of(new VarInsnNode(ALOAD, own), base, Code.hook(Shadow.class, "returned"));
    if (result.getDescriptor().matches(BOXES)) {
      return new InsnList[] {
        before, Code.of(returned, new TypeInsnNode(CHECKCAST, result.getInternalName()))
      };
    }
    boolean isObject = givesText || result.getSort() >= Type.ARRAY;
    return new InsnList[] {
      before, Code.of(Code.op(isObject ? DUP : ACONST_NULL), returned, Code.op(POP))
    };
  }

  /** Gives the hook the shadow and an array of the operands, in which the first few are null. */
  private InsnList withOperands(List<Type> operands, int hidden, InsnList hook) {
    InsnList stores = new InsnList();
    InsnList loads = new InsnList();
    InsnList array =
        Code.of(
            new VarInsnNode(ALOAD, own),
            operands.size(),
            new TypeInsnNode(ANEWARRAY, "java/lang/Object"));
    for (int at = hidden; at < operands.size(); at++) {
      Type type = operands.get(at);
      int variable = own + 1 + 2 * at;
      stores.insert(new VarInsnNode(type.getOpcode(ISTORE), variable));
      loads.add(new VarInsnNode(type.getOpcode(ILOAD), variable));
      array.add(
          Code.of(
              Code.op(DUP),
              at,
              new VarInsnNode(type.getOpcode(ILOAD), variable),
              boxing(type),
              Code.op(AASTORE)));
    }
    return Code.of(stores, array, hook, loads);
  }

  private static InsnList boxing(Type type) {
    String box =
        Map.of("I", "Integer", "J", "Long", "F", "Float", "D", "Double").get(type.getDescriptor());
    return box == null
        ? Code.of()
        : Code.of(
            new MethodInsnNode(
                INVOKESTATIC,
                "java/lang/" + box,
                "valueOf",
                "(" + type + ")Ljava/lang/" + box + ";"));
  }

  private InsnList entry() {
    StringBuilder parameters = new StringBuilder((method.access & ACC_STATIC) == 0 ? "\0" : "");
    int slot = parameters.length();
    for (Type type : Type.getArgumentTypes(method.desc)) {
      parameters.append((char) slot);
      slot += type.getSize();
    }
    return Code.of(
        new LdcInsnNode("." + method.name + method.desc),
        new LdcInsnNode(parameters.toString()),
        own + method.maxStack + 1,
        Code.hook(Shadow.class, "enter"),
        new VarInsnNode(ASTORE, own));
  }

  private void declareIn(FrameNode frame) {
    frame.local = new ArrayList<>(frame.local);
    for (int slot = frame.local.stream().mapToInt(Shadows::size).sum(); slot < own; slot++) {
      frame.local.add(TOP);
    }
    frame.local.add(SHADOW);
  }

  /** As {@link Shadow#choose} takes them. A probed target starts with the probe of its region. */
  private static LdcInsnNode targets(
      List<Integer> keys, List<LabelNode> labels, LabelNode fallback) {
    Map<LabelNode, List<String>> targets = new LinkedHashMap<>();
    for (int at = 0; at < keys.size(); at++) {
      targets.computeIfAbsent(labels.get(at), it -> new ArrayList<>()).add("" + keys.get(at));
    }
    targets.remove(fallback);
    targets.put(fallback, List.of());
    List<String> texts = new ArrayList<>();
    targets.forEach(
        (label, own) -> {
          AbstractInsnNode first = label;
          while (first.getOpcode() < 0) {
            first = first.getNext();
          }
          boolean isProbed = Code.calls(first.getNext(), PROBE, "hit");
          texts.add((isProbed ? pushedBy(first) : -1) + ":" + String.join(",", own));
        });
    return new LdcInsnNode(String.join(";", texts));
  }

  private String subclasses(String type) {
    Stream<String> own =
        classes.all().stream()
            .map(it -> it.name)
            .filter(it -> classes.ancestors(it).contains(type));
    return Stream.concat(Stream.of(type), own)
        .distinct()
        .limit(MOST_SUBCLASSES)
        .collect(Collectors.joining(","))
        .replace('/', '.');
  }

  private BasicValue valueAt(Frame<BasicValue> frame, int slot) {
    return slot < own ? frame.getLocal(slot) : frame.getStack(slot - own);
  }

  private static int pushedBy(AbstractInsnNode step) {
    return step instanceof IntInsnNode small ? small.operand : (Integer) ((LdcInsnNode) step).cst;
  }

  private static MethodInsnNode hook(String name) {
    MethodInsnNode hook = Code.hook(Shadow.class, name);
    hook.setOpcode(INVOKEVIRTUAL);
    return hook;
  }
}
