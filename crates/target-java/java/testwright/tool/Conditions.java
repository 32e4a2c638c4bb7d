package testwright.tool;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LocalVariableNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Spells what holds on each way out of a jump, such as {@code this.count == 0}, for the names of
 * tests. It reads the operands backwards from the jump, and gives up on all but simple ones.
 */
final class Conditions {
  /** In the order of their opcodes, so that each has its negation beside it. */
  private static final List<String> SIGNS = List.of(" == ", " != ", " < ", " >= ", " > ", " <= ");

  private static final String UNKNOWN = "?";

  private final MethodNode method;
  private AbstractInsnNode at;

  private Conditions(MethodNode method, AbstractInsnNode jump) {
    this.method = method;
    at = jump;
  }

  /** For each jump, what holds if it is taken and what if it is not. */
  static Map<AbstractInsnNode, List<String>> of(MethodNode method) {
    Map<AbstractInsnNode, List<String>> all = new HashMap<>();
    for (AbstractInsnNode step : method.instructions) {
      if (step instanceof JumpInsnNode && step.getOpcode() != Opcodes.GOTO) {
        all.put(step, new Conditions(method, step).ways(step.getOpcode()));
      }
    }
    return all;
  }

  private List<String> ways(int opcode) {
    if (opcode >= Opcodes.IFNULL) {
      return compare("null", opcode - Opcodes.IFNULL);
    }
    if (opcode > Opcodes.IFLE) {
      return compare(operand(), (opcode - Opcodes.IFEQ) % SIGNS.size());
    }
    int relation = opcode - Opcodes.IFEQ;
    AbstractInsnNode last = Code.before(at);
    MethodInsnNode call =
        last instanceof MethodInsnNode it && Code.operands(it).size() == 2 ? it : null;
    boolean isEquality = call != null && call.name.startsWith("equals");
    if (isEquality
        || call != null && call.name.startsWith("compare")
        || last.getOpcode() >= Opcodes.LCMP && last.getOpcode() <= Opcodes.DCMPG) {
      at = last;
      return compare(operand(), isEquality ? relation ^ 1 : relation);
    }
    if (!isFlag(last)) {
      return compare("0", relation);
    }
    String flag = operand();
    return relation == 0 ? List.of("!" + flag, flag) : List.of(flag, "!" + flag);
  }

  private List<String> compare(String right, int relation) {
    String left = operand();
    // People write a constant first so that they need not test for null.
    boolean isTurned = relation < 2 && left.matches("[\"'].*|.*\\.[A-Z_]+");
    return List.of(relation, relation ^ 1).stream()
        .map(it -> isTurned ? right + SIGNS.get(it) + left : left + SIGNS.get(it) + right)
        .toList();
  }

  private boolean isFlag(AbstractInsnNode step) {
    return Probes.isFlag(step) || variable(step) != null && variable(step).desc.equals("Z");
  }

  /** The one before the last that was read. All before an unknown one are unknown too. */
  private String operand() {
    at = at == null ? null : Code.before(at);
    AbstractInsnNode step = at;
    int opcode = step == null ? Opcodes.NOP : step.getOpcode();
    if (variable(step) != null) {
      return variable(step).name;
    } else if (step instanceof FieldInsnNode field && opcode <= Opcodes.GETFIELD) {
      return (opcode == Opcodes.GETFIELD ? operand() : "") + "." + field.name;
    } else if (step instanceof MethodInsnNode call && !call.name.equals("<init>")) {
      return call(call);
    } else if (opcode == Opcodes.INSTANCEOF) {
      return operand() + ".is" + ((TypeInsnNode) step).desc.replaceAll(".*[/$]", "") + "()";
    } else if (opcode == Opcodes.CHECKCAST || opcode >= Opcodes.I2L && opcode <= Opcodes.I2S) {
      return operand();
    } else if (opcode == Opcodes.ARRAYLENGTH) {
      return operand() + ".len()";
    }
    String constant = constant(step, opcode);
    at = constant == null ? null : at;
    return Objects.requireNonNullElse(constant, UNKNOWN);
  }

  private String call(MethodInsnNode call) {
    String arguments = "";
    for (int left = Type.getArgumentTypes(call.desc).length; left > 0; left--) {
      arguments = operand() + (arguments.isEmpty() ? "" : ", ") + arguments;
    }
    if (call.getOpcode() == Opcodes.INVOKESTATIC) {
      return call.name.equals("valueOf") ? arguments : call.name + "(" + arguments + ")";
    }
    String receiver = operand();
    if (call.name.matches("size|length")) {
      return receiver + ".len()";
    } else if (call.name.matches("[a-z]+Value|trim|to(Lower|Upper)Case")
        && call.owner.startsWith("java/lang/")) {
      return receiver;
    }
    boolean isGetter = arguments.isEmpty() && call.name.matches("get[A-Z].*");
    return receiver + "." + (isGetter ? call.name.substring(3) : call.name + "(" + arguments + ")");
  }

  private static String constant(AbstractInsnNode step, int opcode) {
    if (opcode >= Opcodes.ICONST_M1 && opcode <= Opcodes.ICONST_5) {
      return "" + (opcode - Opcodes.ICONST_0);
    } else if (opcode == Opcodes.LCONST_0
        || opcode == Opcodes.FCONST_0
        || opcode == Opcodes.DCONST_0) {
      return "0";
    } else if (step instanceof LdcInsnNode loaded) {
      return loaded.cst instanceof String text
          ? '"' + text.replaceAll("[^ -~]", UNKNOWN) + '"'
          : UNKNOWN;
    }
    // Any other small number may stand for a character or a named constant.
    return step instanceof IntInsnNode && opcode != Opcodes.NEWARRAY ? UNKNOWN : null;
  }

  /** Null unless the step loads one whose name is known. */
  private LocalVariableNode variable(AbstractInsnNode step) {
    if (!(step instanceof VarInsnNode load)
        || load.getOpcode() > Opcodes.ALOAD
        || method.localVariables == null) {
      return null;
    }
    InsnList code = method.instructions;
    return method.localVariables.stream()
        .filter(
            it ->
                it.index == load.var
                    && code.indexOf(it.start) <= code.indexOf(step)
                    && code.indexOf(step) < code.indexOf(it.end))
        .findFirst()
        .orElse(null);
  }
}
