package testwright.tool;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;

/** Writes a small class for an interface or an abstract class of which nothing makes a value. */
final class Stubs {
  private static final int MOST_METHODS = 12;

  /** So many of its answers are a test's to choose. */
  private static final int MOST_ANSWERS = 4;

  private static final int COST = 2;

  /** Its list of calls is there to be checked, and not to be passed on. */
  static final int COST_OF_RECORD = 12;

  private final Builder builder;
  private final Set<Element> stubbed = new HashSet<>();

  Stubs(Builder builder) {
    this.builder = builder;
  }

  /** Those that a concrete subclass has to write. */
  static List<ExecutableElement> abstractMethods(Builder builder, TypeElement type) {
    List<ExecutableElement> all = new ArrayList<>();
    builder
        .ancestors((DeclaredType) type.asType())
        .map(DeclaredType::asElement)
        .distinct()
        .forEach(ancestor -> all.addAll(ElementFilter.methodsIn(ancestor.getEnclosedElements())));
    return all.stream()
        .filter(method -> method.getModifiers().contains(Modifier.ABSTRACT))
        .filter(
            method ->
                !method
                    .toString()
                    .matches("equals\\(java.lang.Object\\)|hashCode\\(\\)|toString\\(\\)"))
        .filter(
            method ->
                all.stream()
                    .noneMatch(
                        other ->
                            other != method && builder.elements.overrides(other, method, type)))
        .toList();
  }

  void offer(Catalog.Type wanted) {
    if (!(wanted.mirror instanceof DeclaredType declared)) {
      return;
    }
    TypeElement element = (TypeElement) declared.asElement();
    List<ExecutableElement> methods = abstractMethods(builder, element);
    String name = "Stub" + element.getSimpleName();
    if (element.getModifiers().contains(Modifier.ABSTRACT)
        && !element.getModifiers().contains(Modifier.SEALED)
        && element.getKind() != ElementKind.ANNOTATION_TYPE
        && (element.getKind().isInterface() || TypeTable.standardName(declared).isEmpty())
        && methods.size() <= MOST_METHODS
        && methods.stream().allMatch(method -> method.getTypeParameters().isEmpty())
        && stubbed.add(element)
        && builder.names.claim(name)) {
      new Stub(name, builder.generics.withoutWildcards(declared)).offer(methods);
    }
  }

  private final class Stub {
    private final String name;
    private final DeclaredType type;
    private final Catalog.Function maker;
    private final List<String> fields = new ArrayList<>();
    private final List<String> setUp = new ArrayList<>();
    private final List<String> methods = new ArrayList<>();
    private boolean records;

    Stub(String name, DeclaredType type) {
      this.name = name;
      this.type = type;
      maker = builder.helper("", type);
    }

    void offer(List<ExecutableElement> abstracts) {
      boolean isInterface = type.asElement().getKind().isInterface();
      if (maker.value < 0 || !isInterface && !callParent()) {
        return;
      }
      abstracts.forEach(this::implement);
      if (Names.NOWHERE.equals(maker.scope) || maker.params.stream().anyMatch(it -> it.ty < 0)) {
        return;
      }
      maker.template = "new " + name + "(" + Supply.holes(maker.params.size()) + ")";
      maker.label = name;
      maker.form = Catalog.Form.Call;
      maker.cost = COST;
      maker.value = builder.table.enterOwn(name, type);
      maker.home = maker.scope;
      builder.catalog.supports.put(name, source(isInterface));
      if (builder.add(maker) && records) {
        Catalog.Function calls =
            builder.helper("$0.calls", builder.table.parse("List<String>"), "self", type);
        calls.params.get(0).ty = maker.value;
        calls.params.get(0).declared = name;
        calls.form = Catalog.Form.Call;
        calls.label = "calls";
        calls.observer = "Text";
        calls.cost = COST_OF_RECORD;
        calls.home = maker.scope;
        builder.add(calls);
      }
    }

    /** Through its constructor with the fewest parameters. */
    private boolean callParent() {
      ExecutableElement constructor =
          ElementFilter.constructorsIn(type.asElement().getEnclosedElements()).stream()
              .filter(
                  it ->
                      !it.getModifiers().contains(Modifier.PRIVATE)
                          && it.getThrownTypes().isEmpty())
              .min(Comparator.comparing(it -> it.getParameters().size()))
              .orElse(null);
      if (constructor != null) {
        narrowTo(constructor);
        List<String> names = builder.members.calls().parameterNames(constructor);
        for (int at = 0; at < names.size(); at++) {
          builder.addParam(
              maker,
              names.get(at),
              typeIn(constructor, constructor.getParameters().get(at).asType()));
        }
        if (!names.isEmpty()) {
          setUp.add("super(" + String.join(", ", names) + ");");
        }
      }
      return constructor != null;
    }

    private void implement(ExecutableElement method) {
      narrowTo(method);
      TypeMirror result = typeIn(method, method.getReturnType());
      List<String> names = builder.members.calls().parameterNames(method);
      List<String> parameters = new ArrayList<>();
      List<String> shown = new ArrayList<>();
      for (int at = 0; at < names.size(); at++) {
        TypeMirror parameter = typeIn(method, method.getParameters().get(at).asType());
        maker.scope = Names.within(maker.scope, builder.names.scope(parameter));
        parameters.add(builder.names.spell(parameter) + " " + names.get(at));
        shown.addAll(Views.hasOwnText(builder, parameter) ? List.of(names.get(at)) : List.of());
      }
      maker.scope = Names.within(maker.scope, builder.names.scope(result));
      List<String> body = new ArrayList<>();
      if (result.getKind() == TypeKind.VOID || !names.isEmpty()) {
        records = true;
        String arguments =
            shown.isEmpty() ? "" : "\" + " + String.join(" + \", \" + ", shown) + " + \"";
        body.add("calls.add(\"" + method.getSimpleName() + "(" + arguments + ")\");");
      }
      if (result.getKind() != TypeKind.VOID) {
        body.add("return " + answer(method, result) + ";");
      }
      String header = "public " + builder.names.spell(result) + " " + method.getSimpleName();
      methods.add("@Override\n" + block(header + "(" + String.join(", ", parameters) + ")", body));
    }

    private String answer(ExecutableElement method, TypeMirror result) {
      if (builder.types.isSubtype(type, result) && !TypeTable.isPlain(result)) {
        return "this";
      }
      String field = method.getSimpleName().toString().replaceFirst("^get(?=[A-Z])", "");
      String word = Character.toLowerCase(field.charAt(0)) + field.substring(1);
      String own =
          javax.lang.model.SourceVersion.isName(word) && !word.equals("calls")
              ? word
              : word + "Answer";
      boolean isKnown = !Names.NOWHERE.equals(builder.names.scope(result));
      boolean canChoose =
          isKnown
              && (!TypeTable.standardName(result).isEmpty() && isUsual(result)
                  || !builder.lacksMaker(builder.table.of(result)));
      if (canChoose
          && fields.size() < MOST_ANSWERS
          && maker.params.stream().noneMatch(it -> it.name.equals(own))) {
        fields.add(
            "private final " + builder.addParam(maker, own, result).declared + " " + own + ";");
        setUp.add("this." + own + " = " + own + ";");
        return "this." + own;
      }
      maker.givesNull |= !result.getKind().isPrimitive();
      return result.getKind() == TypeKind.BOOLEAN
          ? "false"
          : result.getKind().isPrimitive() ? "0" : "null";
    }

    private boolean isUsual(TypeMirror type) {
      return TypeTable.standardName(type)
          .matches("Optional|List|Set|Map|Collection|Object|BigDecimal|Instant|LocalDate");
    }

    private String source(boolean isInterface) {
      List<String> members = new ArrayList<>();
      if (records) {
        fields.add(0, builder.names.adapt("final List<String> calls = new ArrayList<>();"));
      }
      members.add(String.join("\n", fields));
      String parameters =
          maker.params.stream()
              .map(it -> it.declared + " " + it.name)
              .collect(Collectors.joining(", "));
      members.add(setUp.isEmpty() ? "" : block(name + "(" + parameters + ")", setUp));
      members.addAll(methods);
      members.removeIf(String::isEmpty);
      String lint =
          builder.table.argumentsAs(type, "Serializable") == null
              ? ""
              : "@SuppressWarnings(\"serial\")\n";
      String header =
          "private static final class " + name + (isInterface ? " implements " : " extends ");
      return lint
          + block(header + builder.names.spell(type), List.of(String.join("\n\n", members)));
    }

    /** A subclass can use a protected member from anywhere. */
    private void narrowTo(ExecutableElement member) {
      if (!member.getModifiers().contains(Modifier.PROTECTED)) {
        maker.scope = Names.within(maker.scope, builder.names.ownScope(member));
      }
    }

    private TypeMirror typeIn(ExecutableElement member, TypeMirror declared) {
      Map<Element, TypeMirror> bindings =
          Generics.bindings(builder.generics.as(type, member.getEnclosingElement()));
      return builder.generics.put(declared, bindings);
    }
  }

  /** A tab stands for one step of the project's own indentation. */
  static String block(String header, List<String> lines) {
    String body = String.join("\n", lines).replaceAll("(?m)^(?=.)", "\t");
    return header + (body.isEmpty() ? " {}" : " {\n" + body + "\n}");
  }
}
