package testwright.tool;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;
import testwright.runtime.Shadow;

/**
 * Has both sides of a short branch run, where they only compute integers, and then selects the
 * results of one. An {@code if} in a checksum would otherwise tie the input to one path.
 */
final class Merges implements Opcodes {
  private static final int LONGEST_SIDE = 40;

  /** Stands for the value that a side leaves on the stack, among the variables that it sets. */
  private static final int RESULT = -1;

  /** The instructions of one side without its probes, and the place where it goes on. */
  private record Side(List<AbstractInsnNode> steps, AbstractInsnNode last, LabelNode end) {}

  private final MethodNode method;
  private final Set<LabelNode> guarded = new HashSet<>();
  private int free;

  Merges(MethodNode method) {
    this.method = method;
    method.tryCatchBlocks.forEach(it -> guarded.addAll(List.of(it.start, it.end)));
  }

  void rewrite() {
    for (AbstractInsnNode step : method.instructions.toArray()) {
      if (step instanceof JumpInsnNode jump && Shadows.regionOf(jump) >= 0) {
        Side near = side(jump.getNext());
        boolean isLone = near != null && near.end() == jump.label;
        Side far =
            isLone ? new Side(List.of(), null, jump.label) : side(frameAt(jump.label).getNext());
        if (near != null && far != null && near.end() == far.end()) {
          merge(jump, near, far);
        }
      }
    }
  }

  /** Null if it does more than compute. */
  private Side side(AbstractInsnNode first) {
    List<AbstractInsnNode> steps = new ArrayList<>();
    for (AbstractInsnNode step = first; steps.size() < LONGEST_SIDE; step = step.getNext()) {
      if (step.getOpcode() == GOTO) {
        return new Side(steps, step, ((JumpInsnNode) step).label);
      } else if (step instanceof LabelNode label && frameAt(label) != null) {
        return new Side(steps, label.getPrevious(), label);
      } else if (Code.calls(step, Shadows.PROBE, "hit")) {
        steps.remove(steps.size() - 1);
      } else if (isPure(step)) {
        steps.add(step);
      } else if (guarded.contains(step)
          || step.getOpcode() >= 0 && !Code.calls(step, Shadows.PROBE, "tick")) {
        return null;
      }
    }
    return null;
  }

  private void merge(JumpInsnNode jump, Side near, Side far) {
    FrameNode join = frameAt(near.end());
    Map<Integer, Object> types = new TreeMap<>();
    for (int at = 0, slot = 0; at < join.local.size(); slot += Shadows.size(join.local.get(at++))) {
      types.put(slot, join.local.get(at));
    }
    if (join.stack.size() > frameAt(jump.label).stack.size()) {
      types.put(RESULT, join.stack.get(join.stack.size() - 1));
    }
    int jumps = method.maxLocals;
    free = jumps + 1;
    InsnList code =
        Code.of(
            Shadows.regionOf(jump),
            Code.hook(Shadow.class, "fork"),
            new VarInsnNode(ISTORE, jumps));
    List<Map<Integer, Integer>> copies = List.of(run(far, types, code), run(near, types, code));
    types.forEach(
        (slot, type) -> {
          if ((type == INTEGER || type == LONG)
              && copies.stream().anyMatch(it -> it.containsKey(slot))) {
            code.add(new VarInsnNode(ILOAD, jumps));
            for (Map<Integer, Integer> copy : copies) {
              code.add(
                  new VarInsnNode(type == LONG ? LLOAD : ILOAD, copy.getOrDefault(slot, slot)));
              code.add(type == LONG ? Code.of() : Code.of(Code.op(I2L)));
            }
            code.add(Code.hook(Shadow.class, "select"));
            code.add(type == LONG ? Code.of() : Code.of(Code.op(L2I)));
            code.add(
                slot == RESULT
                    ? Code.of()
                    : Code.of(new VarInsnNode(type == LONG ? LSTORE : ISTORE, slot)));
          }
        });
    code.add(new JumpInsnNode(GOTO, near.end()));
    AbstractInsnNode end = near.last().getNext();
    method.instructions.insertBefore(jump, code);
    // The far side stays, since other jumps may lead to it.
    for (AbstractInsnNode step = jump, next; step != end; step = next) {
      next = step.getNext();
      if (step.getOpcode() >= 0) {
        method.instructions.remove(step);
      }
    }
  }

  /** Adds the side with other variables for those that it sets, and gives these. */
  private Map<Integer, Integer> run(Side side, Map<Integer, Object> types, InsnList code) {
    Map<Integer, Integer> copies = new TreeMap<>();
    List<AbstractInsnNode> steps = new ArrayList<>(side.steps());
    if (types.containsKey(RESULT)) {
      steps.add(new VarInsnNode(types.get(RESULT) == LONG ? LSTORE : ISTORE, RESULT));
    }
    for (AbstractInsnNode step : steps) {
      if (step instanceof VarInsnNode use) {
        if (use.getOpcode() >= ISTORE) {
          copies.put(use.var, free);
          free += 2;
        }
        code.add(new VarInsnNode(use.getOpcode(), copies.getOrDefault(use.var, use.var)));
      } else {
        code.add(step.clone(null));
      }
    }
    return copies;
  }

  private static boolean isPure(AbstractInsnNode step) {
    int opcode = step.getOpcode();
    return switch (opcode) {
      case BIPUSH, SIPUSH, ILOAD, LLOAD, ISTORE, LSTORE, IADD, LADD, ISUB, LSUB, IMUL, LMUL -> true;
      case INEG, LNEG, I2L, L2I, I2B, I2C, I2S -> true;
      case LDC ->
          ((LdcInsnNode) step).cst instanceof Integer || ((LdcInsnNode) step).cst instanceof Long;
      default -> opcode >= ICONST_M1 && opcode <= LCONST_1 || opcode >= ISHL && opcode <= LXOR;
    };
  }

  /** Null if nothing jumps there. */
  private static FrameNode frameAt(LabelNode label) {
    AbstractInsnNode step = label.getNext();
    while (step != null && step.getOpcode() < 0 && !(step instanceof FrameNode)) {
      step = step.getNext();
    }
    return step instanceof FrameNode frame ? frame : null;
  }
}
