package testwright.tool;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Which of the project's methods may call which. */
final class Callers {
  private final Map<MethodNode, List<MethodNode>> callers = new IdentityHashMap<>();
  private final Map<String, List<Classes.Method>> callees = new HashMap<>();
  private final Classes classes;

  Callers(Classes classes) {
    this.classes = classes;
    for (ClassNode type : classes.all()) {
      for (MethodNode method : type.methods) {
        method.instructions.forEach(step -> read(method, step));
        // Whatever uses a class may use what its initialiser has computed.
        if (method.name.equals("<clinit>")) {
          callers.put(method, type.methods);
        }
      }
    }
  }

  /** The test of whether one of some methods can lead to such a step. */
  Predicate<List<Classes.Method>> leadingTo(
      Predicate<AbstractInsnNode> isWanted, boolean viaInitialisers) {
    Set<MethodNode> found = Collections.newSetFromMap(new IdentityHashMap<>());
    classes.all().stream()
        .flatMap(type -> type.methods.stream())
        .filter(method -> Stream.of(method.instructions.toArray()).anyMatch(isWanted))
        .forEach(found::add);
    for (Deque<MethodNode> waiting = new ArrayDeque<>(found); !waiting.isEmpty(); ) {
      MethodNode callee = waiting.poll();
      if (viaInitialisers || !callee.name.equals("<clinit>")) {
        callers.getOrDefault(callee, List.of()).stream().filter(found::add).forEach(waiting::add);
      }
    }
    return methods -> methods.stream().anyMatch(method -> found.contains(method.node()));
  }

  /** A null that such a method refuses is never passed. */
  static boolean isNullCheck(String name) {
    return name.matches("(check|require)No[nt]Null");
  }

  private void read(MethodNode method, AbstractInsnNode step) {
    if (step instanceof MethodInsnNode call) {
      boolean isDirect = call.getOpcode() == Opcodes.INVOKESTATIC || call.name.equals("<init>");
      link(method, call.owner, call.name, call.desc, !isDirect);
    } else if (step instanceof InvokeDynamicInsnNode site) {
      for (Object argument : site.bsmArgs) {
        if (argument instanceof Handle handle) {
          link(method, handle.getOwner(), handle.getName(), handle.getDesc(), true);
        }
      }
    }
  }

  private void link(
      MethodNode caller, String owner, String name, String descriptor, boolean isVirtual) {
    for (Classes.Method callee :
        callees.computeIfAbsent(
            owner + "." + name + descriptor + isVirtual,
            it ->
                isNullCheck(name)
                    ? List.of()
                    : classes.callees(owner, name, descriptor, isVirtual))) {
      callers.computeIfAbsent(callee.node(), it -> new ArrayList<>()).add(caller);
    }
  }
}
