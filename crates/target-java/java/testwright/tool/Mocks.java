package testwright.tool;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.lang.model.SourceVersion;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.ExecutableType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import testwright.runtime.Invocations;

/** What Mockito needs to be told about the objects that a test replaces. */
final class Mocks {
  /** It is a field of the test's class. */
  record Mock(String name, DeclaredType type) {}

  /** A statement that makes a method return or throw. Any argument of it is {@code $1}. */
  record Stubbing(Mock mock, String label, String template, TypeMirror argument) {}

  private static final Map<String, String> IMPORTS =
      Map.of(
          "org.mockito.Mockito",
          "mock when doThrow verify times verifyNoInteractions clearInvocations",
          "org.mockito.ArgumentMatchers",
          "eq any anyBoolean anyByte anyChar anyShort anyInt anyLong anyFloat anyDouble",
          "org.mockito.AdditionalAnswers",
          "returnsFirstArg");

  private final Builder builder;
  private final Beans beans;
  private final boolean hasMockito;
  private final Map<String, Mock> mocks = new HashMap<>();
  private final Set<String> variables =
      new HashSet<>(List.of("mvc", "clock", "json", "sample", "all", "handed"));
  private final Map<Mock, List<ExecutableElement>> methods = new HashMap<>();
  private final Map<TypeElement, String> ofBeans = new HashMap<>();

  Mocks(Builder builder, Beans beans) {
    this.builder = builder;
    this.beans = beans;
    TypeElement mockito = builder.elements.getTypeElement("org.mockito.Mockito");
    // The last of the methods above came with version 3.0.1.
    hasMockito =
        mockito != null
            && !builder.own.contains(mockito)
            && mockito.getEnclosedElements().stream()
                .anyMatch(it -> it.getSimpleName().contentEquals("verifyNoInteractions"));
    if (hasMockito) {
      IMPORTS.forEach(builder.names::importStatically);
    }
  }

  /** Null if there can be none. */
  Mock of(DeclaredType type, String wish) {
    TypeElement element = (TypeElement) type.asElement();
    return canMock(type)
        ? mocks.computeIfAbsent(type.toString(), it -> new Mock(claim(element, wish), type))
        : null;
  }

  boolean canMock(DeclaredType type) {
    ElementKind kind = type.asElement().getKind();
    return hasMockito
        && (TypeTable.standardName(type).isEmpty() || kind.isInterface())
        && kind != ElementKind.ENUM
        && !Names.NOWHERE.equals(builder.names.scope(type));
  }

  /** Whether a test would verify the calls of any. */
  static boolean takeCommands(List<ExecutableElement> methods) {
    return methods.stream().anyMatch(it -> Invocations.isCommand(it.getSimpleName().toString()));
  }

  /** That of a real bean. It is the same in all tests, and hides no mock. */
  String variable(TypeElement type, String wish) {
    return ofBeans.computeIfAbsent(type, it -> claim(type, wish));
  }

  String declaration(Mock mock) {
    return "%s %s = mock(%s.class);"
        .formatted(
            builder.names.spell(mock.type()),
            mock.name(),
            builder.names.spell((TypeElement) mock.type().asElement()));
  }

  /** Those of its methods that these beans call. */
  List<ExecutableElement> called(Mock mock, Set<TypeElement> users) {
    TypeElement element = (TypeElement) mock.type().asElement();
    Set<String> calls =
        users.stream().flatMap(beans::steps).flatMap(Mocks::callees).collect(Collectors.toSet());
    return methods(mock)
        .filter(it -> !Members.isStatic(it) && builder.names.ownScope(it) == Names.ANYWHERE)
        .filter(it -> !TypeTable.standardName(it.getEnclosingElement().asType()).equals("Object"))
        .filter(it -> calls.contains(beans.internalName(element) + key(it)))
        .toList();
  }

  /**
   * What makes it answer as a real one would, where Mockito's nothing would not: with what it was
   * given to save, with a text that shows where it came from, or with a sample. A lookup by id
   * knows only the id of the samples. Null for any other method.
   */
  String usualAnswer(Mock mock, ExecutableElement method, Samples samples) {
    ExecutableType type = typeOf(mock, method);
    List<? extends TypeMirror> inputs = type.getParameterTypes();
    TypeMirror result = type.getReturnType();
    String name = method.getSimpleName().toString();
    String start = "when(" + mock.name() + matching(mock, method) + ").";
    if (TypeTable.standardName(result).equals("String")) {
      return start + "thenReturn(\"" + name + "-1\");";
    }
    if (givesBack(mock, method)) {
      return start + "thenAnswer(returnsFirstArg());";
    }
    boolean isById = inputs.size() == 1 && name.matches("(find|get|exists)(\\w*Id|One)?");
    String id = isById ? samples.id(inputs.get(0)) : null;
    if (id != null) {
      String answer = result.getKind() == TypeKind.BOOLEAN ? "true" : samples.of(result);
      return answer == null
          ? null
          : "when(%s.%s(%s)).thenReturn(%s);".formatted(mock.name(), name, id, answer);
    }
    String answer = TypeTable.standardName(result).equals("Optional") ? null : samples.of(result);
    return answer == null ? null : start + "thenReturn(" + answer + ");";
  }

  /** What a test may ask of it instead. */
  List<Stubbing> stubbings(Mock mock, ExecutableElement method, Samples samples) {
    List<Stubbing> all = new ArrayList<>();
    String call = matching(mock, method);
    String label = method.getSimpleName().toString();
    TypeMirror result = typeOf(mock, method).getReturnType();
    String start = "when(" + mock.name() + call + ").thenReturn(";
    if (usualAnswer(mock, method, samples) == null && samples.of(result) != null) {
      all.add(new Stubbing(mock, label, start + samples.of(result) + ")", null));
    }
    if (result.getKind() != TypeKind.VOID && !givesBack(mock, method)) {
      all.add(new Stubbing(mock, label, start + "$1)", result));
    }
    String failing = "doThrow($1).when(" + mock.name() + ")" + call;
    failures(mock, method).forEach(it -> all.add(new Stubbing(mock, label, failing, it)));
    return all;
  }

  private boolean givesBack(Mock mock, ExecutableElement method) {
    ExecutableType type = typeOf(mock, method);
    return !type.getParameterTypes().isEmpty()
        && !type.getReturnType().getKind().isPrimitive()
        && Invocations.isCommand(method.getSimpleName().toString())
        && builder.types.isSameType(type.getReturnType(), type.getParameterTypes().get(0));
  }

  /** Those that it declares, and those of the project that a real one throws. */
  private Stream<TypeMirror> failures(Mock mock, ExecutableElement method) {
    Classes classes = builder.module.classes;
    String owner = beans.internalName((TypeElement) mock.type().asElement());
    String descriptor = parameters(method) + builder.descriptor(method.getReturnType());
    Stream<TypeMirror> made =
        classes.callees(owner, method.getSimpleName().toString(), descriptor, true).stream()
            .flatMap(it -> Stream.of(it.node().instructions.toArray()))
            .flatMap(it -> Stream.ofNullable(it instanceof MethodInsnNode call ? call.owner : null))
            .filter(it -> classes.find(it) != null && classes.isException(it))
            .flatMap(it -> Stream.ofNullable(builder.find(it)))
            .map(TypeElement::asType);
    return Stream.concat(method.getThrownTypes().stream(), made);
  }

  /** From the dot on, a call that stands for all. */
  private String matching(Mock mock, ExecutableElement method) {
    int count = method.getParameters().size();
    boolean isOverloaded =
        methods(mock)
            .filter(it -> it.getSimpleName().equals(method.getSimpleName()))
            .anyMatch(it -> it.getParameters().size() == count && !key(it).equals(key(method)));
    return typeOf(mock, method).getParameterTypes().stream()
        .map(type -> matcher(type, isOverloaded))
        .collect(Collectors.joining(", ", "." + method.getSimpleName() + "(", ")"));
  }

  private String matcher(TypeMirror type, boolean isTyped) {
    if (type.getKind().isPrimitive()) {
      return Invocations.anyPrimitive(builder.names.spell(type));
    }
    return isTyped
        ? "any(" + builder.names.spell(builder.types.erasure(type)) + ".class)"
        : "any()";
  }

  private ExecutableType typeOf(Mock mock, ExecutableElement method) {
    return (ExecutableType) builder.types.asMemberOf(mock.type(), method);
  }

  private Stream<ExecutableElement> methods(Mock mock) {
    return methods
        .computeIfAbsent(mock, it -> methodsOf((TypeElement) it.type().asElement()))
        .stream();
  }

  private List<ExecutableElement> methodsOf(TypeElement type) {
    List<ExecutableElement> all = ElementFilter.methodsIn(builder.elements.getAllMembers(type));
    return all.stream()
        .filter(it -> all.stream().noneMatch(other -> builder.elements.overrides(other, it, type)))
        .toList();
  }

  private String key(ExecutableElement method) {
    return "." + method.getSimpleName() + parameters(method);
  }

  private String parameters(ExecutableElement method) {
    return method.getParameters().stream()
        .map(it -> builder.descriptor(it.asType()))
        .collect(Collectors.joining("", "(", ")"));
  }

  private static Stream<String> callees(AbstractInsnNode step) {
    Stream<String> all =
        step instanceof InvokeDynamicInsnNode site
            ? Stream.of(site.bsmArgs)
                .flatMap(it -> Stream.ofNullable(it instanceof Handle handle ? handle : null))
                .map(it -> it.getOwner() + "." + it.getName() + it.getDesc())
            : Stream.ofNullable(
                step instanceof MethodInsnNode it ? it.owner + "." + it.name + it.desc : null);
    return all.map(it -> it.substring(0, it.indexOf(')') + 1));
  }

  private String claim(TypeElement type, String wish) {
    String simple = type.getSimpleName().toString().replaceFirst("Impl$", "");
    String own = Character.toLowerCase(simple.charAt(0)) + simple.substring(1);
    // A word such as `repository` would not say which one it is.
    String first = own.toLowerCase(java.util.Locale.ROOT).endsWith(wish) ? own : wish;
    return Stream.concat(Stream.of(first), Stream.iterate(own, it -> it + "Bean"))
        .filter(it -> SourceVersion.isName(it) && !it.matches("arg\\d+") && variables.add(it))
        .findFirst()
        .orElseThrow();
  }
}
