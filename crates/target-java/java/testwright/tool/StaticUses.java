package testwright.tool;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import testwright.runtime.Probe;
import testwright.runtime.Statics;

/** Has code say when it uses a static field that may change, and when a class is initialised. */
final class StaticUses {
  private static final Pattern UNCHANGING =
      Pattern.compile(
          ".|Ljava/(lang/(String|Class|Integer|Long|Character|Boolean)|math/.*|time/.*|nio/.*|util/regex/.*);|.*Logger;");

  private final Classes classes;

  /** The position of each, by its class and its name with a tab between. */
  private final Map<String, Integer> fields = new LinkedHashMap<>();

  StaticUses(Classes classes) {
    this.classes = classes;
    for (ClassNode type : classes.all()) {
      for (FieldNode field : type.fields) {
        boolean isFixed =
            (field.access & Opcodes.ACC_FINAL) != 0 && UNCHANGING.matcher(field.desc).matches();
        if ((field.access & (Opcodes.ACC_STATIC | Opcodes.ACC_SYNTHETIC)) == Opcodes.ACC_STATIC
            && !isFixed) {
          fields.put(type.name + "\t" + field.name, fields.size());
        }
      }
    }
  }

  /** The lines for the runtime's {@code Table}. */
  List<String> table() {
    return fields.keySet().stream().map(field -> "static\t" + field.replace('/', '.')).toList();
  }

  void rewrite(MethodNode method) {
    for (AbstractInsnNode step : method.instructions.toArray()) {
      boolean isStatic =
          step.getOpcode() == Opcodes.GETSTATIC || step.getOpcode() == Opcodes.PUTSTATIC;
      // An initialiser may be too long already, and what it sets is new.
      boolean isSetUp = method.name.equals("<clinit>") && step.getOpcode() == Opcodes.PUTSTATIC;
      if (isStatic && !isSetUp && step instanceof FieldInsnNode use) {
        classes.ancestors(use.owner).stream()
            .map(owner -> fields.get(owner + "\t" + use.name))
            .filter(Objects::nonNull)
            .limit(1)
            .forEach(
                field ->
                    method.instructions.insertBefore(
                        use, Code.of(field, Code.hook(Statics.class, "use"))));
      }
    }
  }

  static void encloseInitialiser(MethodNode method) {
    if (!method.name.equals("<clinit>")) {
      return;
    }
    for (AbstractInsnNode step : method.instructions.toArray()) {
      if (step.getOpcode() == Opcodes.RETURN) {
        method.instructions.insertBefore(step, Code.hook(Probe.class, "leaveInitialiser"));
      }
    }
    LabelNode start = new LabelNode();
    LabelNode handler = new LabelNode();
    FrameNode frame =
        new FrameNode(Opcodes.F_NEW, 0, new Object[0], 1, new Object[] {"java/lang/Throwable"});
    method.instructions.insert(Code.of(Code.hook(Probe.class, "enterInitialiser"), start));
    method.instructions.add(
        Code.of(
            handler, frame, Code.hook(Probe.class, "leaveInitialiser"), Code.op(Opcodes.ATHROW)));
    method.tryCatchBlocks.add(new TryCatchBlockNode(start, handler, handler, null));
  }
}
