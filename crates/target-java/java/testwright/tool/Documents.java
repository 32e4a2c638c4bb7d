package testwright.tool;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;
import javax.lang.model.element.AnnotationMirror;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;

/** Describes the JSON that Jackson reads into a type, as the model's {@code Document}. */
final class Documents {
  /** A member of an object, with the annotations of its field and of its getter. */
  record Member(String name, TypeMirror type, List<Element> places) {
    AnnotationMirror annotation(String pattern) {
      return places.stream()
          .flatMap(it -> Stream.ofNullable(Annotations.find(it, pattern)))
          .findFirst()
          .orElse(null);
    }

    boolean has(String pattern) {
      return annotation(pattern) != null;
    }
  }

  /** The time on a clock that a test hands out. */
  static final String NOW = "2024-03-14T09:30:00Z";

  /** Around that time, and one that no real clock will pass. */
  private static final List<String> DATES =
      List.of(
          "2024-03-21 2024-03-14 2024-03-15 2024-03-16 2024-03-17 2024-03-22 2024-04-14 2024-03-13 2099-03-14 2099-03-21"
              .split(" "));

  /** What follows the date in the text of each of these types. */
  private static final Map<String, String> TIMES =
      Map.of(
          "LocalDate", "",
          "LocalDateTime", "T09:30:00",
          "Instant", "T09:30:00Z",
          "Date", "T09:30:00Z",
          "OffsetDateTime", "T09:30:00Z",
          "ZonedDateTime", "T09:30:00Z");

  private static final Map<String, List<String>> WORDED =
      Map.of(
          "UUID", List.of("3f2b8c1e-7a4d-4e9b-9c55-0d6e1f2a3b4c"),
          "LocalTime", List.of("09:30:00", "18:00:00"),
          "Duration", List.of("PT1H", "PT30S"),
          "Currency", List.of("EUR", "JPY"));

  /** Elsewhere a name may be that of a file, and an address that of a host. */
  private static final Map<String, List<String>> PERSONAL =
      Map.of(
          "email", List.of("user@example.test", "other@example.test", "nobody", ""),
          "firstName", List.of("Alice", "Bob", ""),
          "lastName", List.of("Smith", "Jones", ""),
          "address", List.of("1 Main Street", "2 Park Lane", ""),
          "city", List.of("Springfield", "Riverton", ""));

  /** A member with a pattern or a least size gets those of these that meet it. */
  private static final List<String> TEXTS =
      List.of(
          "Alice Bob abc ABC AB ABC-123 abc123 1234 12345 2025550100 +12025550100 1234567890123 Secret-123 a-longer-text-than-most"
              .split(" "));

  private static final int DEEPEST = 3;

  private final Builder builder;

  Documents(Builder builder) {
    this.builder = builder;
  }

  /** Null if it cannot be described. */
  Object of(TypeMirror type) {
    return of(new Member("", type, List.of()), 0);
  }

  /** The few texts that are worth sending for it. Empty if any text or number may be. */
  List<String> choices(Member member) {
    String name = TypeTable.standardName(member.type());
    if (TIMES.containsKey(name)) {
      return DATES.stream()
          .filter(it -> !member.has("Future.*") || it.startsWith("2099"))
          .map(it -> it + TIMES.get(name))
          .toList();
    }
    if (member.has("Email")) {
      return List.of("user@example.test", "other@example.test");
    }
    if (name.equals("String") && member.has("Pattern|Size|Length|Digits")) {
      return TEXTS.stream().filter(it -> meets(member, it)).limit(3).toList();
    }
    if (name.equals("String") && PERSONAL.containsKey(member.name())) {
      return PERSONAL.get(member.name());
    }
    return member.type() instanceof DeclaredType type
            && type.asElement().getKind() == ElementKind.ENUM
        ? type.asElement().getEnclosedElements().stream()
            .filter(it -> it.getKind() == ElementKind.ENUM_CONSTANT)
            .map(Documents::jsonName)
            .toList()
        : WORDED.getOrDefault(name, List.of());
  }

  /** Under their names in JSON. */
  List<Member> members(TypeMirror type) {
    return fields(type).stream()
        .filter(it -> !it.has("JsonIgnore"))
        .map(it -> new Member(jsonName(it.places().get(0)), it.type(), it.places()))
        .toList();
  }

  /** Those of its superclasses first. A class of the JDK has none. */
  List<Member> fields(TypeMirror type) {
    List<Member> members = new ArrayList<>();
    if (type instanceof DeclaredType declared && TypeTable.standardName(type).isEmpty()) {
      TypeElement element = (TypeElement) declared.asElement();
      members.addAll(fields(element.getSuperclass()));
      for (VariableElement field : ElementFilter.fieldsIn(element.getEnclosedElements())) {
        List<Element> places = new ArrayList<>(List.of(field));
        ElementFilter.methodsIn(element.getEnclosedElements()).stream()
            .filter(it -> it.toString().equalsIgnoreCase("get" + field.getSimpleName() + "()"))
            .forEach(places::add);
        TypeMirror own = builder.generics.put(field.asType(), Generics.bindings(declared));
        if (!Members.isStatic(field)) {
          members.add(new Member(field.getSimpleName().toString(), own, places));
        }
      }
    }
    return members;
  }

  static boolean meets(Member member, String text) {
    AnnotationMirror size = member.annotation("Size|Length");
    String usual = member.has("Digits") ? "\\d+" : ".*";
    try {
      return text.length() >= Long.parseLong(Annotations.value(size, "min", "0"))
          && text.length() <= Long.parseLong(Annotations.value(size, "max", "1000"))
          && text.matches(Annotations.value(member.annotation("Pattern"), "regexp", usual));
    } catch (PatternSyntaxException malformed) {
      return false;
    }
  }

  private Object of(Member member, int depth) {
    TypeMirror type = member.type();
    if (!choices(member).isEmpty()) {
      return Map.of("OneOf", choices(member));
    }
    String name = type.getKind().isPrimitive() ? type.getKind() + "" : TypeTable.standardName(type);
    String plain =
        switch (name.toLowerCase(java.util.Locale.ROOT)) {
          case "string", "char", "character", "object" -> "Text";
          case "int", "integer", "long", "short", "byte", "biginteger" -> "Signed";
          case "double", "float", "bigdecimal" -> "Float";
          case "boolean" -> "Flag";
          default -> null;
        };
    if (plain != null || depth == DEEPEST) {
      return plain;
    }
    List<TypeMirror> elements =
        type instanceof ArrayType array
            ? List.of(array.getComponentType())
            : builder.table.argumentsAs(type, "Collection");
    if (elements != null) {
      Object element =
          of(new Member("", builder.generics.upper(elements.get(0)), List.of()), depth + 1);
      return element == null ? null : Map.of("List", element);
    }
    return name.isEmpty() || name.equals("Map") ? object(type, depth) : null;
  }

  private Object object(TypeMirror type, int depth) {
    boolean isPartial = type.toString().matches(".*(Update|Patch)\\w*");
    List<Object> members = new ArrayList<>();
    for (Member member : members(type)) {
      Object own = of(member, depth + 1);
      boolean isNested = own instanceof Map<?, ?> map && !map.containsKey("OneOf");
      boolean isOptional =
          !member.type().getKind().isPrimitive()
              && !member.has("Not(Null|Blank|Empty)")
              && (isPartial || isNested || member.name().equals("id"));
      if (own != null) {
        members.add(List.of(member.name(), isOptional ? Map.of("Optional", own) : own));
      }
    }
    return Map.of("Object", members);
  }

  private static String jsonName(Element element) {
    return Annotations.value(
        Annotations.find(element, "JsonProperty"), "value", element.getSimpleName().toString());
  }
}
