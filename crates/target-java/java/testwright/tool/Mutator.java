package testwright.tool;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;
import testwright.runtime.Mutants;
import testwright.runtime.Probe;

/** Plants all mutants in one copy of the code, each behind a hook that knows whether it is on. */
final class Mutator implements Rewriter.Pass<Mutator.Mutant> {
  record Mutant(String file, int line, String change, boolean empties) {}

  /** What stands for nothing in these classes: an owner, and its method without arguments. */
  private static final Map<String, String> EMPTY_VALUES =
      Map.of(
          "java/util/List", "java/util/Collections emptyList",
          "java/util/Set", "java/util/Collections emptySet",
          "java/util/Map", "java/util/Collections emptyMap",
          "java/util/Optional", "java/util/Optional empty");

  private final List<Mutant> mutants = new ArrayList<>();
  private String file;
  private InsnList code;
  private int line;

  @Override
  public List<Mutant> planted() {
    return mutants;
  }

  @Override
  public void rewrite(String source, ClassNode owner, MethodNode method) {
    file = source;
    code = method.instructions;
    line = 0;
    Set<AbstractInsnNode> hidden = Probes.ofTextSwitches(method);
    LabelNode endOfAssertion = null;
    int firstLine = 0;
    for (AbstractInsnNode step : code.toArray()) {
      if (step instanceof LineNumberNode number) {
        line = number.line;
        firstLine = firstLine == 0 ? line : firstLine;
      } else if (step instanceof JumpInsnNode jump && Code.guardsAssertion(jump)) {
        endOfAssertion = jump.label;
      } else if (step == endOfAssertion) {
        endOfAssertion = null;
      } else if (step.getOpcode() == Opcodes.GOTO) {
        code.insertBefore(step, Code.hook(Probe.class, "tick"));
      } else if (line > 0 && endOfAssertion == null && !hidden.contains(step)) {
        mutate(owner, method, step);
      }
    }
    if (firstLine > 0 && method.desc.endsWith("V") && !method.name.equals("<init>")) {
      line = firstLine;
      mutants.add(new Mutant(file, line, "make the method do nothing", true));
      leaveEarly(owner, method, mutants.size() - 1);
    }
  }

  private void mutate(ClassNode owner, MethodNode method, AbstractInsnNode step) {
    int opcode = step.getOpcode();
    if (step instanceof JumpInsnNode jump && opcode != Opcodes.JSR) {
      mutateJump(jump);
    } else if (opcode >= Opcodes.IADD && opcode <= Opcodes.DREM) {
      mutateOperator(step, (opcode - Opcodes.IADD) / 4, "IJFD".charAt((opcode - Opcodes.IADD) % 4));
    } else if (opcode >= Opcodes.ISHL && opcode <= Opcodes.LXOR) {
      mutateOperator(
          step, 5 + (opcode - Opcodes.ISHL) / 2, "IJ".charAt((opcode - Opcodes.ISHL) % 2));
    } else if (opcode >= Opcodes.INEG && opcode <= Opcodes.DNEG) {
      int type = opcode - Opcodes.INEG;
      InsnList factor = Code.of(-1, add("remove the negation"), Code.hook(Mutants.class, "step"));
      replace(
          step,
          Code.of(
              factor,
              Code.op(type == 0 ? Opcodes.NOP : Opcodes.I2L + type - 1),
              Code.op(Opcodes.IMUL + type)));
    } else if (step instanceof IincInsnNode increment) {
      InsnList gain =
          Code.of(increment.incr, add("count the other way"), Code.hook(Mutants.class, "step"));
      replace(
          step,
          Code.of(
              new VarInsnNode(Opcodes.ILOAD, increment.var),
              gain,
              Code.op(Opcodes.IADD),
              new VarInsnNode(Opcodes.ISTORE, increment.var)));
    } else if (step instanceof MethodInsnNode call && isRemovable(call)) {
      MethodNode bridge = Code.bridge(owner, call);
      leaveEarly(owner, bridge, add("remove the call of `" + call.name + "`"));
      code.set(
          call,
          new MethodInsnNode(
              Opcodes.INVOKESTATIC, owner.name, bridge.name, bridge.desc, Code.isInterface(owner)));
    } else if (opcode >= Opcodes.IRETURN && opcode <= Opcodes.ARETURN) {
      mutateResult(step, Type.getReturnType(method.desc));
    }
  }

  private void mutateJump(JumpInsnNode jump) {
    int opcode = jump.getOpcode();
    int relation = Probes.relation(opcode);
    int mutant = add("negate the condition");
    if (relation >= 2) {
      add("move the boundary of the condition");
    }
    InsnList hook;
    if (relation >= 0) {
      hook =
          Code.of(
              Code.op(opcode <= Opcodes.IFLE ? Opcodes.ICONST_0 : Opcodes.NOP),
              relation,
              mutant,
              Code.hook(Mutants.class, "jumps", "(IIII)Z"));
    } else {
      relation = opcode == Opcodes.IFNULL || opcode == Opcodes.IF_ACMPEQ ? 0 : 1;
      hook =
          Code.of(
              Code.op(opcode >= Opcodes.IFNULL ? Opcodes.ACONST_NULL : Opcodes.NOP),
              relation,
              mutant);
      hook.add(Code.hook(Mutants.class, "jumps", "(Ljava/lang/Object;Ljava/lang/Object;II)Z"));
    }
    code.insertBefore(jump, hook);
    jump.setOpcode(Opcodes.IFNE);
  }

  private void mutateOperator(AbstractInsnNode step, int operator, char type) {
    String change =
        "replace `%s` with `%s`"
            .formatted(sign(Mutants.OPERATORS, operator), sign(Mutants.REPLACEMENTS, operator));
    boolean shiftsLong = type == 'J' && operator >= 5 && operator <= 7;
    String descriptor = "(" + type + (shiftsLong ? 'I' : type) + "II)" + type;
    replace(
        step,
        Code.of(
            operator,
            add(change),
            Code.hook(Mutants.class, shiftsLong ? "shift" : "compute", descriptor)));
  }

  private static String sign(String signs, int operator) {
    char sign = signs.charAt(operator);
    return Map.of('<', "<<", '>', ">>", 'u', ">>>").getOrDefault(sign, "" + sign);
  }

  private void mutateResult(AbstractInsnNode step, Type type) {
    int last = step.getPrevious().getOpcode();
    if (type.getSort() == Type.BOOLEAN) {
      for (int other = 0; other <= 1; other++) {
        if (last != Opcodes.ICONST_0 + other) {
          code.insertBefore(
              step,
              Code.of(
                  other,
                  add("return " + (other == 1)),
                  Code.hook(Mutants.class, "result", "(III)I")));
        }
      }
    } else if (step.getOpcode() == Opcodes.IRETURN && last != Opcodes.ICONST_0) {
      code.insertBefore(
          step, Code.of(0, add("return 0"), Code.hook(Mutants.class, "result", "(III)I")));
    } else if (step.getOpcode() == Opcodes.ARETURN && last != Opcodes.ACONST_NULL) {
      mutateObject(step, type.getInternalName());
    } else if (step.getOpcode() != Opcodes.IRETURN && step.getOpcode() != Opcodes.ARETURN) {
      code.insertBefore(
          step,
          Code.of(add("return 0"), Code.hook(Mutants.class, "result", "(" + type + "I)" + type)));
    }
  }

  private void mutateObject(AbstractInsnNode step, String type) {
    AbstractInsnNode other = Code.op(Opcodes.ACONST_NULL);
    if (type.equals("java/lang/String")) {
      other = new LdcInsnNode("");
    } else if (type.equals("java/lang/Boolean")) {
      other = new FieldInsnNode(Opcodes.GETSTATIC, type, "FALSE", "L" + type + ";");
    } else if (EMPTY_VALUES.containsKey(type)) {
      String[] maker = EMPTY_VALUES.get(type).split(" ");
      other = new MethodInsnNode(Opcodes.INVOKESTATIC, maker[0], maker[1], "()L" + type + ";");
    }
    int mutant =
        add(other.getOpcode() == Opcodes.ACONST_NULL ? "return null" : "return an empty value");
    String descriptor = "(Ljava/lang/Object;Ljava/lang/Object;I)Ljava/lang/Object;";
    code.insertBefore(
        step,
        Code.of(
            other,
            mutant,
            Code.hook(Mutants.class, "result", descriptor),
            new TypeInsnNode(Opcodes.CHECKCAST, type)));
  }

  /** A static method cannot stand in for a call through {@code super}. */
  private static boolean isRemovable(MethodInsnNode call) {
    return call.desc.endsWith(")V")
        && call.getOpcode() != Opcodes.INVOKESPECIAL
        && !call.owner.matches(".*(Log|Logger)|java/lang/(invoke/.*|Object)");
  }

  /** Has a method that gives nothing return at once under the mutant. */
  private static void leaveEarly(ClassNode owner, MethodNode method, int mutant) {
    List<Object> variables = new ArrayList<>();
    if ((method.access & Opcodes.ACC_STATIC) == 0) {
      variables.add(owner.name);
    }
    for (Type type : Type.getArgumentTypes(method.desc)) {
      variables.add(
          switch (type.getSort()) {
            case Type.OBJECT, Type.ARRAY -> type.getInternalName();
            case Type.LONG -> Opcodes.LONG;
            case Type.FLOAT -> Opcodes.FLOAT;
            case Type.DOUBLE -> Opcodes.DOUBLE;
            default -> Opcodes.INTEGER;
          });
    }
    LabelNode body = new LabelNode();
    FrameNode frame =
        new FrameNode(Opcodes.F_NEW, variables.size(), variables.toArray(), 0, new Object[0]);
    method.instructions.insert(
        Code.of(
            mutant,
            Code.hook(Mutants.class, "isOn"),
            new JumpInsnNode(Opcodes.IFEQ, body),
            Code.op(Opcodes.RETURN),
            body,
            frame,
            Code.op(Opcodes.NOP)));
  }

  private void replace(AbstractInsnNode step, InsnList others) {
    code.insertBefore(step, others);
    code.remove(step);
  }

  private int add(String change) {
    mutants.add(new Mutant(file, line, change, false));
    return mutants.size() - 1;
  }
}
