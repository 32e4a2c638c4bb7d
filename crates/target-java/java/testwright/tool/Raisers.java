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
import java.util.TreeSet;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import testwright.runtime.Blame;

/** The methods from which a call can lead to an exception that is thrown on purpose. */
final class Raisers {
  /** The classes of the exceptions that the project's code makes. */
  final Set<String> exceptions = new TreeSet<>();

  private final Set<MethodNode> raisers = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Map<MethodNode, List<MethodNode>> callers = new IdentityHashMap<>();
  private final Map<String, List<Classes.Method>> callees = new HashMap<>();
  private final Classes classes;

  Raisers(Classes classes) {
    this.classes = classes;
    for (ClassNode type : classes.all()) {
      for (MethodNode method : type.methods) {
        method.instructions.forEach(step -> read(method, step));
      }
    }
    for (Deque<MethodNode> waiting = new ArrayDeque<>(raisers); !waiting.isEmpty(); ) {
      callers.getOrDefault(waiting.poll(), List.of()).stream().filter(raisers::add).forEach(waiting::add);
    }
  }

  static boolean isException(Classes classes, String type) {
    return classes.ancestors(type).stream()
        .anyMatch(it -> classes.find(it) == null && it.matches(".*(Exception|Error|Throwable)"));
  }

  boolean hasAny(List<Classes.Method> methods) {
    return methods.stream().anyMatch(method -> raisers.contains(method.node()));
  }

  private void read(MethodNode method, AbstractInsnNode step) {
    if (step.getOpcode() == Opcodes.ATHROW) {
      raisers.add(method);
    } else if (step instanceof MethodInsnNode call) {
      boolean isDirect = call.getOpcode() == Opcodes.INVOKESTATIC || call.name.equals("<init>");
      link(method, call.owner, call.name, call.desc, !isDirect);
      if (call.name.equals("<init>") && isException(classes, call.owner)) {
        exceptions.add(call.owner);
      }
    } else if (step instanceof InvokeDynamicInsnNode site) {
      for (Object argument : site.bsmArgs) {
        if (argument instanceof Handle handle) {
          link(method, handle.getOwner(), handle.getName(), handle.getDesc(), true);
        }
      }
    }
  }

  private void link(MethodNode caller, String owner, String name, String descriptor, boolean isVirtual) {
    String path = owner + "." + name;
    // A null that one of these refuses is never passed.
    if (name.matches("(check|require)No[nt]Null")) {
      return;
    }
    if (Blame.CHECKS.matcher(path).matches() || Blame.GUARDS.matcher(path).matches()) {
      raisers.add(caller);
    }
    for (Classes.Method callee :
        callees.computeIfAbsent(
            path + descriptor + isVirtual, it -> classes.callees(owner, name, descriptor, isVirtual))) {
      callers.computeIfAbsent(callee.node(), it -> new ArrayList<>()).add(caller);
    }
  }
}
