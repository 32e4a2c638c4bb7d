package testwright.tool;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import testwright.runtime.Operands;
import testwright.runtime.Probe;

/**
 * Plants a probe for each line and for each way out of a branch. As with JaCoCo, a line counts once
 * it has run to its end, so one whose call always throws is never covered.
 */
final class Probes implements Rewriter.Pass<Probes.Region> {
  /**
   * The ordinal sets apart the regions of one line. Only a branch has a condition, if an empty one.
   */
  record Region(String file, int line, int ordinal, String condition) {}

  private final List<Region> regions = new ArrayList<>();
  private final Map<String, Integer> counts = new HashMap<>();
  private String file;
  private InsnList code;
  private int line;
  private Map<AbstractInsnNode, List<String>> conditions;

  /** Of the jump that follows, or -1. */
  static int relation(int opcode) {
    return opcode < Opcodes.IFEQ || opcode > Opcodes.IF_ICMPLE ? -1 : (opcode - Opcodes.IFEQ) % 6;
  }

  /** The jumps by which javac finds the case of a text. No input can take some of them. */
  static Set<AbstractInsnNode> ofTextSwitches(MethodNode method) {
    Set<AbstractInsnNode> steps = new HashSet<>();
    for (AbstractInsnNode step : method.instructions) {
      if (fallbackOf(step) != null
          && Code.calls(Code.before(step), "java/lang/String", "hashCode")) {
        for (AbstractInsnNode at = step; at != null && at != fallbackOf(step); at = at.getNext()) {
          steps.add(at);
        }
      }
    }
    return steps;
  }

  @Override
  public List<Region> planted() {
    return regions;
  }

  @Override
  public void rewrite(String source, ClassNode owner, MethodNode method) {
    file = source;
    code = method.instructions;
    line = 0;
    conditions = Conditions.of(method);
    Set<AbstractInsnNode> hidden = ofTextSwitches(method);
    Set<LabelNode> cleanUps = new HashSet<>();
    // Such a handler may guard itself, and would then catch its own probe's error for ever.
    method.tryCatchBlocks.stream()
        .filter(it -> it.type == null)
        .forEach(it -> cleanUps.add(it.handler));
    Map<Integer, Integer> lines = new HashMap<>();
    boolean isOpen = false;
    for (AbstractInsnNode step : code.toArray()) {
      if (isOpen && endsLine(step)) {
        code.insertBefore(
            step,
            Code.of(lines.computeIfAbsent(line, it -> add(null)), Code.hook(Probe.class, "hit")));
        isOpen = false;
      } else if (step.getOpcode() == Opcodes.GOTO) {
        code.insertBefore(step, Code.hook(Probe.class, "tick"));
      }
      if (step instanceof LineNumberNode number) {
        line = number.line;
        isOpen = !cleanUps.contains(number.start);
      } else if (hidden.contains(step)) {
        reportTextCases(step);
      } else if (line > 0) {
        probe(step);
      }
    }
  }

  private static boolean endsLine(AbstractInsnNode step) {
    int opcode = step.getOpcode();
    return step instanceof LabelNode
            && (step.getNext() instanceof LineNumberNode || step.getNext() instanceof FrameNode)
        || opcode >= Opcodes.IFEQ && opcode <= Opcodes.RETURN
        || opcode == Opcodes.ATHROW
        || step instanceof JumpInsnNode;
  }

  private void probe(AbstractInsnNode step) {
    int opcode = step.getOpcode();
    if (step instanceof JumpInsnNode jump
        && opcode != Opcodes.GOTO
        && opcode != Opcodes.JSR
        && !Code.guardsAssertion(skipProbe(step))) {
      probeJump(jump);
    } else if (step instanceof TableSwitchInsnNode table) {
      List<Integer> keys =
          java.util.stream.IntStream.rangeClosed(table.min, table.max).boxed().toList();
      table.dflt = probeSwitch(step, keys, table.labels, table.dflt);
    } else if (step instanceof LookupSwitchInsnNode lookup) {
      lookup.dflt = probeSwitch(step, lookup.keys, lookup.labels, lookup.dflt);
    }
  }

  private void probeJump(JumpInsnNode jump) {
    int opcode = jump.getOpcode();
    AbstractInsnNode operand = Code.before(skipProbe(jump));
    int region = add(conditions.get(jump).get(0));
    add(conditions.get(jump).get(1));
    InsnList probe;
    if (relation(opcode) >= 0) {
      boolean hasOneOperand = opcode <= Opcodes.IFLE;
      boolean isSilent = hasOneOperand && (isFlag(operand) | reportWideOperands(operand, region));
      probe = hasOneOperand ? Code.of(Code.op(Opcodes.ICONST_0)) : Code.of();
      probe.add(
          Code.of(
              isSilent ? ~region : region,
              Code.hook(Probe.class, Probe.RELATIONS.get(relation(opcode)))));
    } else {
      boolean isSame = opcode == Opcodes.IFNULL || opcode == Opcodes.IF_ACMPEQ;
      probe = opcode >= Opcodes.IFNULL ? Code.of(Code.op(Opcodes.ACONST_NULL)) : Code.of();
      probe.add(Code.of(region, Code.hook(Probe.class, isSame ? "same" : "notSame")));
    }
    code.insertBefore(jump, probe);
    jump.setOpcode(Opcodes.IFNE);
  }

  /** The start of the line's probe, if that has just been put before the step. */
  private static AbstractInsnNode skipProbe(AbstractInsnNode step) {
    boolean hasProbe = Code.calls(step.getPrevious(), "testwright/runtime/Probe", "hit");
    return hasProbe ? step.getPrevious().getPrevious() : step;
  }

  static boolean isFlag(AbstractInsnNode step) {
    return step instanceof MethodInsnNode call
            && (call.desc.endsWith("Z") || call.name.startsWith("compare"))
        || step instanceof FieldInsnNode field && field.desc.equals("Z")
        || step.getOpcode() == Opcodes.INSTANCEOF;
  }

  /** The jump after such a comparison sees only a sign. Says whether it is one. */
  private boolean reportWideOperands(AbstractInsnNode step, int region) {
    int opcode = step.getOpcode();
    if (opcode < Opcodes.LCMP || opcode > Opcodes.DCMPG) {
      return false;
    }
    int unordered = opcode == Opcodes.FCMPL || opcode == Opcodes.DCMPL ? -1 : 1;
    code.insertBefore(
        step,
        opcode == Opcodes.LCMP
            ? Code.of(region, Code.hook(Operands.class, "longs"))
            : Code.of(
                unordered,
                region,
                Code.hook(Operands.class, opcode <= Opcodes.FCMPG ? "floats" : "doubles")));
    code.remove(step);
    return true;
  }

  /** Each target is reached by way of a probe at the method's end. Gives the new default. */
  private LabelNode probeSwitch(
      AbstractInsnNode step, List<Integer> keys, List<LabelNode> targets, LabelNode fallback) {
    StringBuilder cases = new StringBuilder();
    for (int at = 0; at < keys.size() && cases.length() < 512; at++) {
      if (targets.get(at) != fallback) {
        cases.append((char) (keys.get(at) >> 16)).append((char) keys.get(at).intValue());
      }
    }
    if (Code.before(skipProbe(step)).getOpcode() != Opcodes.IALOAD) {
      code.insertBefore(
          step,
          Code.of(
              Code.op(Opcodes.DUP),
              new LdcInsnNode(cases.toString()),
              Code.hook(Operands.class, "cases")));
    }
    Map<LabelNode, LabelNode> detours = new HashMap<>();
    UnaryOperator<LabelNode> detour = target -> detours.computeIfAbsent(target, this::detour);
    targets.replaceAll(detour);
    return detour.apply(fallback);
  }

  private LabelNode detour(LabelNode target) {
    LabelNode start = new LabelNode();
    code.add(start);
    for (AbstractInsnNode at = target; at.getOpcode() < 0; at = at.getNext()) {
      if (at instanceof FrameNode frame) {
        code.add(
            new FrameNode(
                Opcodes.F_NEW,
                frame.local.size(),
                frame.local.toArray(),
                frame.stack.size(),
                frame.stack.toArray()));
      }
    }
    code.add(
        Code.of(add(""), Code.hook(Probe.class, "hit"), new JumpInsnNode(Opcodes.GOTO, target)));
    return start;
  }

  private void reportTextCases(AbstractInsnNode step) {
    if (fallbackOf(step) == null) {
      return;
    }
    List<String> cases = new ArrayList<>();
    for (AbstractInsnNode at = step; at != null && at != fallbackOf(step); at = at.getNext()) {
      if (at instanceof LdcInsnNode loaded
          && loaded.cst instanceof String text
          && cases.size() < 200) {
        cases.add(text);
      }
    }
    code.insertBefore(
        Code.before(skipProbe(step)),
        Code.of(
            Code.op(Opcodes.DUP),
            new LdcInsnNode(String.join("\0", cases)),
            Code.hook(Operands.class, "textCases")));
  }

  private static LabelNode fallbackOf(AbstractInsnNode step) {
    return step instanceof LookupSwitchInsnNode lookup
        ? lookup.dflt
        : step instanceof TableSwitchInsnNode table ? table.dflt : null;
  }

  private int add(String condition) {
    regions.add(
        new Region(file, line, counts.merge(file + ":" + line, 1, Integer::sum) - 1, condition));
    return regions.size() - 1;
  }
}
