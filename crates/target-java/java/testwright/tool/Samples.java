package testwright.tool;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import testwright.tool.Documents.Member;

/**
 * Writes the methods that give a filled value of an entity, for mocks to answer with. An empty one
 * would show no member that is lost or swapped.
 */
final class Samples {
  private static final int MOST_MEMBERS = 16;
  private static final int DEEPEST = 2;

  /** The source of each by its name. */
  private final Map<String, String> methods = new TreeMap<>();

  private final Builder builder;
  private final Documents documents;
  private final String area;
  private final Set<TypeElement> begun = new HashSet<>();
  private boolean isPublic = true;

  /** They stand in this package. */
  Samples(Builder builder, String area) {
    this.builder = builder;
    this.area = area;
    documents = new Documents(builder);
  }

  /** An entity, or a container with one. Null for any other type. */
  String of(TypeMirror type) {
    List<? extends TypeMirror> parts = Generics.parts(type);
    if (!(type instanceof DeclaredType declared) || parts.size() > 1) {
      return null;
    }
    if (parts.isEmpty()) {
      return entity(declared);
    }
    String list =
        builder.names.adapt(
            builder.module.layout.release() > 8 ? "List.of(#)" : "Arrays.asList(#)");
    String template =
        switch (declared.asElement().toString().replace("org.springframework.data.domain.", "")) {
          case "java.util.Optional" -> builder.names.adapt("Optional.of(#)");
          case "java.util.Set" -> builder.names.adapt("Collections.singleton(#)");
          case "java.util.List", "java.util.Collection", "java.lang.Iterable" -> list;
          case "Page", "Slice" ->
              "new %s<>(%s, %s.of(0, 20), 1)"
                  .formatted(
                      builder.names.spell("org.springframework.data.domain.PageImpl"),
                      list,
                      builder.names.spell("org.springframework.data.domain.PageRequest"));
          default -> null;
        };
    String element =
        template != null && parts.get(0) instanceof DeclaredType it ? entity(it) : null;
    return element == null ? null : template.replace("#", element);
  }

  /**
   * Gives a function those that its source calls, if any. In its thunk a local class holds them.
   */
  boolean giveTo(Catalog.Function function, String source) {
    Map<String, String> used = calledBy(source);
    function.members.putAll(used);
    function.thunk =
        "class Local { %s java.lang.Object run() throws java.lang.Throwable { %s } } return new Local().run();"
            .formatted(String.join(" ", used.values()), function.thunk);
    function.home = used.isEmpty() || function.home != null ? function.home : area;
    return !used.isEmpty();
  }

  /** That of a test which calls any. */
  String scope() {
    return isPublic ? Names.ANYWHERE : area;
  }

  /** The sources of those that a source calls, and of those that they call, by their names. */
  private Map<String, String> calledBy(String source) {
    Map<String, String> called = new TreeMap<>();
    methods.forEach(
        (name, own) -> {
          if (source.contains(name + "()") && !source.equals(own)) {
            called.put(name, own);
            called.putAll(calledBy(own));
          }
        });
    return called;
  }

  /** That of every sample. Null if the type is not one of ids. */
  String id(TypeMirror type) {
    return type.toString().matches("int|long|java.lang.(Integer|Long|String)|java.util.UUID")
        ? value(new Member("id", type, List.of()), 1)
        : null;
  }

  private String entity(DeclaredType type) {
    TypeElement element = (TypeElement) type.asElement();
    String name = "sample" + element.getSimpleName();
    if (methods.containsKey(name)) {
      boolean isSame = methods.get(name).startsWith("private " + builder.names.spell(type) + " ");
      return isSame ? name + "()" : null;
    }
    List<Member> members = documents.fields(type);
    ExecutableElement constructor =
        ElementFilter.constructorsIn(element.getEnclosedElements()).stream()
            .filter(it -> isVisible(builder.names.ownScope(it)) && it.getThrownTypes().isEmpty())
            .min(Comparator.comparing(it -> it.getParameters().size()))
            .orElse(null);
    if (builder.module.classes.find(builder.binaryName(type).replace('.', '/')) == null
        || element.getModifiers().contains(Modifier.ABSTRACT)
        || !element.getTypeParameters().isEmpty()
        || !isVisible(builder.names.scope(type))
        || constructor == null
        || begun.size() == DEEPEST
        || !begun.add(element)) {
      return null;
    }
    if (element.getKind() == ElementKind.RECORD) {
      constructor =
          ElementFilter.constructorsIn(element.getEnclosedElements()).stream()
              .filter(it -> it.getParameters().size() == members.size())
              .findFirst()
              .orElse(constructor);
    }
    String header = "private " + builder.names.spell(type) + " " + name + "()";
    methods.put(name, Stubs.block(header, statements(type, constructor, members)));
    begun.remove(element);
    return name + "()";
  }

  private List<String> statements(
      DeclaredType type, ExecutableElement constructor, List<Member> members) {
    // One that nobody wrote takes the fields in order, and its class file may lack their names.
    boolean takesAll =
        builder.members.calls().declaration(constructor) == null
            && constructor.getParameters().size() == members.size();
    List<String> given =
        takesAll
            ? members.stream().map(Member::name).toList()
            : builder.members.calls().parameterNames(constructor);
    List<String> arguments = new ArrayList<>();
    for (int at = 0; at < given.size(); at++) {
      String name = given.get(at);
      TypeMirror own = constructor.getParameters().get(at).asType();
      Member member =
          members.stream()
              .filter(it -> it.name().equals(name) && builder.types.isSameType(it.type(), own))
              .findFirst()
              .orElse(new Member(name, own, List.of()));
      String value = value(member, at + 2);
      arguments.add(value == null ? empty(own) : value);
    }
    String made = "new " + builder.names.spell(type) + "(" + String.join(", ", arguments) + ")";
    List<String> statements = new ArrayList<>();
    for (Member member : members.stream().limit(MOST_MEMBERS).toList()) {
      String value =
          given.contains(member.name()) ? null : value(member, members.indexOf(member) + 2);
      statements.addAll(
          Stream.ofNullable(value == null ? null : setting(type, member, value)).toList());
    }
    if (statements.isEmpty()) {
      return List.of("return " + made + ";");
    }
    statements.add(0, builder.names.spell(type) + " sample = " + made + ";");
    statements.add("return sample;");
    return statements;
  }

  /** Only the id, which a database would give, is set without a setter. */
  private String setting(DeclaredType type, Member member, String value) {
    return ElementFilter.methodsIn(builder.elements.getAllMembers((TypeElement) type.asElement()))
        .stream()
        .filter(it -> it.getSimpleName().toString().equalsIgnoreCase("set" + member.name()))
        .filter(it -> isVisible(builder.names.ownScope(it)) && it.getThrownTypes().isEmpty())
        .filter(it -> it.getParameters().size() == 1)
        .filter(it -> builder.types.isAssignable(member.type(), it.getParameters().get(0).asType()))
        .map(it -> "sample." + it.getSimpleName() + "(" + value + ");")
        .findFirst()
        .orElseGet(
            () ->
                member.name().equals("id")
                        && builder.elements.getTypeElement(Wiring.UTILITIES) != null
                        && !member.places().get(0).getModifiers().contains(Modifier.FINAL)
                    ? builder.names.spell(Wiring.UTILITIES)
                        + ".setField(sample, \"id\", "
                        + value
                        + ");"
                    : null);
  }

  /** Numbers differ, but for ids. Null if there is none. */
  private String value(Member member, int position) {
    TypeMirror type = member.type();
    String kind = type.getKind().isPrimitive() ? type.getKind() + "" : TypeTable.standardName(type);
    boolean isId = member.name().matches("id|.*Id");
    int number = isId ? 1 : position;
    // The first is what a request sends, which should show when it replaces this one.
    List<String> choices = documents.choices(member);
    String text =
        choices.isEmpty()
            ? isId ? "1" : wording(member)
            : choices.get(Math.min(1, choices.size() - 1));
    if (type instanceof DeclaredType declared
        && declared.asElement().getKind() == ElementKind.ENUM) {
      boolean canName =
          isVisible(builder.names.scope(type)) && !builder.table.of(type).constants.isEmpty();
      return canName
          ? builder.names.spell(type) + "." + builder.table.of(type).constants.get(0)
          : null;
    }
    String source =
        switch (kind) {
          case "String" -> '"' + text + '"';
          case "INT", "Integer" -> "" + number;
          case "LONG", "Long" -> number + "L";
          case "DOUBLE", "Double" -> number + ".5";
          case "BOOLEAN", "Boolean" ->
              "" + member.name().matches("(is)?(?i:active|enabled|available)");
          case "BigDecimal" -> "new BigDecimal(\"" + number + ".50\")";
          case "Date" -> "Date.from(Instant.parse(\"" + text + "\"))";
          case "UUID" -> "UUID.fromString(\"" + text + "\")";
          case "LocalDate",
              "LocalTime",
              "LocalDateTime",
              "Instant",
              "OffsetDateTime",
              "ZonedDateTime" ->
              kind + ".parse(\"" + text + "\")";
          default -> null;
        };
    if (source != null) {
      return builder.names.adapt(source);
    }
    return kind.isEmpty() && type instanceof DeclaredType declared ? entity(declared) : null;
  }

  /** As in {@code "Pet name"}. */
  private static String wording(Member member) {
    return member.places().stream()
            .map(it -> it.getEnclosingElement().getSimpleName() + " ")
            .findFirst()
            .orElse("")
        + member.name();
  }

  private String empty(TypeMirror type) {
    return switch (TypeTable.standardName(type)) {
      case "List", "Collection" -> builder.names.adapt("new ArrayList<>()");
      case "Set" -> builder.names.adapt("new LinkedHashSet<>()");
      case "Map" -> builder.names.adapt("new LinkedHashMap<>()");
      default -> type.getKind().isPrimitive() ? "(" + type + ") 1" : "null";
    };
  }

  private boolean isVisible(String scope) {
    isPublic &= !area.equals(scope);
    return scope == Names.ANYWHERE || scope.equals(area);
  }
}
