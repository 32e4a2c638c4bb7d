package testwright.tool;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;

/** Finds where code leaves state in its thread, which the next test on that thread would meet. */
final class ThreadStates {
  private ThreadStates() {}

  /** The calls that set a {@code ThreadLocal}, in the classes that never remove one. */
  static Set<AbstractInsnNode> setters(Module module) {
    Set<AbstractInsnNode> found = new HashSet<>();
    for (ClassNode type : module.classes.all()) {
      if (calls(type, "remove").isEmpty()) {
        found.addAll(calls(type, "set"));
      }
    }
    return found;
  }

  private static List<AbstractInsnNode> calls(ClassNode type, String name) {
    return type.methods.stream()
        .flatMap(method -> Stream.of(method.instructions.toArray()))
        .filter(
            it ->
                it instanceof MethodInsnNode call
                    && call.owner.equals("java/lang/ThreadLocal")
                    && call.name.equals(name))
        .toList();
  }
}
