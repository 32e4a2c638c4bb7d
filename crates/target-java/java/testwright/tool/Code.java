package testwright.tool;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Small pieces of bytecode. None has a jump, so the frames of a method stay as they are. */
final class Code {
  private Code() {}

  /** Of instructions, of numbers that are pushed, and of further lists. */
  static InsnList of(Object... pieces) {
    InsnList list = new InsnList();
    for (Object piece : pieces) {
      if (piece instanceof InsnList more) {
        list.add(more);
      } else if (piece instanceof Integer number) {
        list.add(
            number == number.shortValue()
                ? new IntInsnNode(Opcodes.SIPUSH, number)
                : new LdcInsnNode(number));
      } else {
        list.add((AbstractInsnNode) piece);
      }
    }
    return list;
  }

  static InsnNode op(int opcode) {
    return new InsnNode(opcode);
  }

  /** A call of the runtime's one public method of this name. */
  static MethodInsnNode hook(Class<?> owner, String name) {
    var method =
        Arrays.stream(owner.getMethods()).filter(it -> it.getName().equals(name)).findFirst();
    return hook(owner, name, Type.getMethodDescriptor(method.orElseThrow()));
  }

  static MethodInsnNode hook(Class<?> owner, String name, String descriptor) {
    return new MethodInsnNode(Opcodes.INVOKESTATIC, Type.getInternalName(owner), name, descriptor);
  }

  /** The instruction before it that is no label, line or frame. */
  static AbstractInsnNode before(AbstractInsnNode step) {
    do {
      step = step.getPrevious();
    } while (step != null && step.getOpcode() < 0);
    return step;
  }

  static boolean calls(AbstractInsnNode step, String owner, String name) {
    return step instanceof MethodInsnNode call
        && call.owner.equals(owner)
        && call.name.equals(name);
  }

  /** The types of what a call takes from the stack, its receiver first. */
  static List<Type> operands(MethodInsnNode call) {
    List<Type> types = new ArrayList<>(List.of(Type.getArgumentTypes(call.desc)));
    if (call.getOpcode() != Opcodes.INVOKESTATIC) {
      types.add(0, Type.getObjectType(call.owner));
    }
    return types;
  }

  /** Adds a private method to the class that makes just this call, and gives it. */
  static MethodNode bridge(ClassNode owner, MethodInsnNode call) {
    Type[] operands = operands(call).toArray(Type[]::new);
    Type result = Type.getReturnType(call.desc);
    int access = Opcodes.ACC_PRIVATE | Opcodes.ACC_STATIC | Opcodes.ACC_SYNTHETIC;
    MethodNode bridge =
        new MethodNode(
            access,
            "testwright$" + owner.methods.size(),
            Type.getMethodDescriptor(result, operands),
            null,
            null);
    for (Type operand : operands) {
      bridge.instructions.add(new VarInsnNode(operand.getOpcode(Opcodes.ILOAD), bridge.maxLocals));
      bridge.maxLocals += operand.getSize();
    }
    bridge.instructions.add(of(call.clone(null), op(result.getOpcode(Opcodes.IRETURN))));
    owner.methods.add(bridge);
    return bridge;
  }

  static boolean isInterface(ClassNode type) {
    return (type.access & Opcodes.ACC_INTERFACE) != 0;
  }

  /** Whether somebody wrote it, and a test can run it more than once. */
  static boolean isWritten(ClassNode owner, MethodNode method) {
    boolean isOfEnum = (owner.access & Opcodes.ACC_ENUM) != 0;
    boolean isSynthetic = (method.access & Opcodes.ACC_SYNTHETIC) != 0;
    boolean isUnused =
        (method.access & Opcodes.ACC_PRIVATE) != 0
            && method.name.equals("<init>")
            && method.desc.equals("()V")
            && method.instructions.size() < 10;
    return method.instructions.size() > 0
        && (!isSynthetic || method.name.startsWith("lambda$"))
        && !method.name.equals("<clinit>")
        && !isUnused
        && !(isOfEnum && method.name.matches("values|<init>"))
        && !(isOfEnum
            && method.name.equals("valueOf")
            && method.desc.startsWith("(Ljava/lang/String;)"))
        && !isMarkedGenerated(owner.invisibleAnnotations)
        && !isMarkedGenerated(method.invisibleAnnotations)
        && Arrays.stream(method.instructions.toArray()).noneMatch(Code::isOfRecord);
  }

  /** Whether the jump only asks if assertions are on. */
  static boolean guardsAssertion(AbstractInsnNode jump) {
    return before(jump) instanceof FieldInsnNode field && field.name.equals("$assertionsDisabled");
  }

  private static boolean isOfRecord(AbstractInsnNode step) {
    return step instanceof InvokeDynamicInsnNode site
        && site.bsm.getOwner().endsWith("/ObjectMethods");
  }

  private static boolean isMarkedGenerated(List<AnnotationNode> annotations) {
    return annotations != null
        && annotations.stream().anyMatch(it -> it.desc.endsWith("Generated;"));
  }
}
