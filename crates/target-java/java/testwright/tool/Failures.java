package testwright.tool;

import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import testwright.runtime.Blame;
import testwright.runtime.Kind;

/** Says which exceptions are a function's behaviour, and which only show that it was misused. */
final class Failures {
  private static final Pattern TAG = Pattern.compile("@(?:throws|exception)\\s+([\\w.]+)");

  /** What the JDK's interfaces document for the methods of these names. */
  private static final Map<String, String> CONVENTIONS =
      Map.of(
          "next|previous|first|last|firstKey|lastKey|element|remove|pop|getFirst|getLast",
          "NoSuchElementException",
          "get|set|add|addAll|remove|subList|listIterator|charAt|subSequence",
          "IndexOutOfBoundsException",
          "remove|set",
          "IllegalStateException");

  /** To announce one of these says nothing about which exceptions are meant. */
  private static final List<String> VAGUE = List.of("Throwable", "Exception", "RuntimeException");

  private static final List<String> OF_POSITIONS =
      List.of(
          "java.lang.IndexOutOfBoundsException",
          "java.lang.NegativeArraySizeException",
          "java.nio.BufferUnderflowException");

  private final Builder builder;

  /** Whether one of some methods can lead to an exception that is thrown on purpose. */
  private final Predicate<List<Classes.Method>> raises;

  Failures(Builder builder) {
    this.builder = builder;
    raises = builder.callers.leadingTo(Failures::throwsOnPurpose, false);
    Classes classes = builder.module.classes;
    classes.all().stream()
        .flatMap(type -> type.methods.stream())
        .flatMap(method -> Stream.of(method.instructions.toArray()))
        .flatMap(
            step ->
                Stream.ofNullable(
                    step instanceof MethodInsnNode call && call.name.equals("<init>")
                        ? call.owner
                        : null))
        .distinct()
        .filter(classes::isException)
        .sorted()
        .map(builder::find)
        .flatMap(Stream::ofNullable)
        .forEach(builder::enterError);
  }

  void describe(
      Catalog.Function function,
      ExecutableElement method,
      Map<Element, TypeMirror> bindings,
      Sources.Declaration source,
      List<Classes.Method> bodies) {
    for (TypeMirror thrown : method.getThrownTypes()) {
      if (builder.generics.put(thrown, bindings) instanceof DeclaredType type) {
        document(function, (TypeElement) type.asElement());
        boolean isUnchecked =
            Stream.of("RuntimeException", "Error")
                .anyMatch(it -> builder.table.argumentsAs(type, it) != null);
        if (!isUnchecked) {
          boolean isPublic = builder.names.scope(type) == Names.ANYWHERE;
          function.checked.add(isPublic ? builder.names.spell(type) : "Exception");
        }
      }
    }
    boolean isUndocumented = source != null && source.doc() == null;
    for (Matcher tag = TAG.matcher(source == null || isUndocumented ? "" : source.doc());
        tag.find(); ) {
      document(function, exception(tag.group(1)));
    }
    if (isStandard(method)) {
      CONVENTIONS.entrySet().stream()
          .filter(convention -> method.getSimpleName().toString().matches(convention.getKey()))
          .forEach(convention -> document(function, builder.names.standard(convention.getValue())));
    }
    function.raises =
        !function.documented.isEmpty() || !function.checked.isEmpty() || raises.test(bodies);
    if (isUndocumented) {
      // Some view of the same class would make these look as if they could throw.
      function.raises &= !method.toString().matches("(size|isEmpty|toString|toArray|clear)\\(\\)");
      function.raises |= source.parameters().stream().anyMatch(Sources.Parameter::isNullable);
      function.documented.add(RuntimeException.class.getName());
    }
    for (Catalog.Param param : function.params) {
      if (builder.table.get(param.ty).kind == Kind.INT) {
        function.tolerated.addAll(OF_POSITIONS);
      } else if (TypeTable.isPlain(param.mirror) || param.declared.contains("?")) {
        function.tolerated.add("java.lang.ClassCastException");
      }
    }
  }

  private static boolean throwsOnPurpose(AbstractInsnNode step) {
    return step.getOpcode() == Opcodes.ATHROW
        || step instanceof MethodInsnNode call
            && !Callers.isNullCheck(call.name)
            && Stream.of(Blame.CHECKS, Blame.GUARDS)
                .anyMatch(it -> it.matcher(call.owner + "." + call.name).matches());
  }

  private void document(Catalog.Function function, TypeElement type) {
    if (type != null && !VAGUE.contains(type.getSimpleName().toString())) {
      function.documented.add(builder.enterError(type));
    }
  }

  /** As Javadoc names it. Null if there is none of that name. */
  private TypeElement exception(String name) {
    TypeElement found =
        name.contains(".") ? builder.elements.getTypeElement(name) : builder.names.standard(name);
    return found != null
        ? found
        : builder.own.stream()
            .filter(it -> it.getSimpleName().contentEquals(name))
            .findFirst()
            .orElse(null);
  }

  /** Whether the JDK declares it, or a method that it overrides. */
  private boolean isStandard(ExecutableElement method) {
    return builder
        .ancestors((DeclaredType) method.getEnclosingElement().asType())
        .filter(type -> !TypeTable.standardName(type).isEmpty())
        .flatMap(type -> ElementFilter.methodsIn(type.asElement().getEnclosedElements()).stream())
        .anyMatch(other -> other.getSimpleName().equals(method.getSimpleName()));
  }
}
