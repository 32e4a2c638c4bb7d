package testwright.tool;

import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.lang.model.element.ElementKind;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;

/** Tells the texts on which a test should not rest as they are. */
final class Texts {
  /** A field's name before its value, as in {@code "width="} or {@code ", width: "}. */
  private static final Pattern LABEL = Pattern.compile("(?s).*[a-z]{3}(=|: | ::).*");

  private final Builder builder;

  /** Whether one of some methods may end lines as the machine does. */
  final Predicate<List<Classes.Method>> endsLines;

  Texts(Builder builder) {
    this.builder = builder;
    endsLines = builder.callers.leadingTo(Texts::endsLine, true);
  }

  /**
   * The kind of observer that its {@code toString} is: a dump of fields is meant for a debugger.
   */
  String kindOf(TypeMirror type) {
    if (!(type instanceof DeclaredType declared)) {
      return "Text";
    }
    String name = declared.asElement().getSimpleName().toString();
    String owner = builder.binaryName(type).replace('.', '/');
    boolean isDump =
        builder.table.argumentsAs(type, "Throwable") != null
            || !TypeTable.standardName(type).isEmpty()
                && declared.getTypeArguments().stream()
                    .map(builder.generics::upper)
                    .anyMatch(it -> !kindOf(it).equals("Text"))
            || declared.asElement().getKind() != ElementKind.ENUM
                && builder
                    .module
                    .classes
                    .callees(owner, "toString", "()Ljava/lang/String;", false)
                    .stream()
                    .flatMap(method -> Stream.of(method.node().instructions.toArray()))
                    .anyMatch(step -> isOfDump(step, name));
    return isDump ? "DebugText" : "Text";
  }

  private static boolean isOfDump(AbstractInsnNode step, String name) {
    return step instanceof MethodInsnNode call
            && (call.name.equals("getSimpleName")
                || call.owner.matches(".*ToString(Helper|Builder)"))
        || step instanceof InvokeDynamicInsnNode site && site.name.equals("toString")
        || constants(step)
            .anyMatch(
                it ->
                    LABEL.matcher(it).matches() || it.matches("(?s)\\W*" + name + " ?[\\[{(: ].*"));
  }

  private static boolean endsLine(AbstractInsnNode step) {
    return step instanceof MethodInsnNode call
            && call.owner.startsWith("java/")
            && call.name.matches("lineSeparator|println|newLine")
        || constants(step).anyMatch(it -> it.equals("line.separator") || it.contains("%n"));
  }

  private static Stream<String> constants(AbstractInsnNode step) {
    Object[] all =
        step instanceof InvokeDynamicInsnNode site
            ? site.bsmArgs
            : new Object[] {step instanceof LdcInsnNode loaded ? loaded.cst : null};
    return Stream.of(all).filter(String.class::isInstance).map(String.class::cast);
  }
}
