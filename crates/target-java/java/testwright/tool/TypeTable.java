package testwright.tool;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import testwright.runtime.Kind;

/** Enters types in the catalog, each with the way in which its values are built and recorded. */
final class TypeTable {
  /** Those that a plain value can have come first, as the runtime expects. */
  private static final List<String> FIRST =
      List.of("String", "Integer", "Long", "Double", "Boolean", "Character", "Object");

  private static final Set<String> PLAIN =
      Set.of("Object", "Number", "CharSequence", "Comparable", "Serializable");

  private static final Set<String> SINKS =
      Set.of("StringWriter", "StringBuilder", "StringBuffer", "ByteArrayOutputStream");

  private static final Map<String, String> BOXES =
      Map.of(
          "Boolean",
          "boolean",
          "Byte",
          "byte",
          "Short",
          "short",
          "Integer",
          "int",
          "Long",
          "long",
          "Float",
          "float",
          "Double",
          "double",
          "Character",
          "char");

  /** How a value is made again from its text. */
  private static final Map<String, String> WORDINGS = new HashMap<>();

  /** Where a class's own name is no word for one of its values. */
  private static final int LONGEST_NOUN = 11;

  private static final Map<String, String> NOUNS =
      Map.of("String", "text", "Object", "value", "Class", "type", "BigDecimal", "decimal");

  static {
    for (String name : "BigDecimal BigInteger".split(" ")) {
      WORDINGS.put(name, "new " + name + "($0)");
    }
    for (String name :
        "LocalDate LocalTime LocalDateTime OffsetDateTime ZonedDateTime Instant Duration Period YearMonth Year"
            .split(" ")) {
      WORDINGS.put(name, name + ".parse($0)");
    }
    WORDINGS.putAll(Map.of("UUID", "UUID.fromString($0)", "URI", "URI.create($0)"));
    WORDINGS.putAll(Map.of("ZoneId", "ZoneId.of($0)", "Charset", "Charset.forName($0)"));
    WORDINGS.put("Currency", "Currency.getInstance($0)");
  }

  private final Builder builder;
  private final List<Catalog.Type> all;
  private final Map<String, Integer> positions = new HashMap<>();

  TypeTable(Builder builder) {
    this.builder = builder;
    all = builder.catalog.types;
    FIRST.forEach(name -> enter(parse(name)));
    add("Exception", null).kind = Kind.ERROR;
  }

  /** The simple name of a class of the JDK, and otherwise nothing. */
  static String standardName(TypeMirror type) {
    return type instanceof DeclaredType declared
            && declared.asElement().toString().startsWith("java.")
        ? declared.asElement().getSimpleName().toString()
        : "";
  }

  static boolean isPlain(TypeMirror type) {
    return PLAIN.contains(standardName(type));
  }

  Catalog.Type get(int position) {
    return all.get(position);
  }

  Catalog.Type of(TypeMirror type) {
    return get(enter(type));
  }

  int enter(TypeMirror mirror) {
    String name = builder.names.spell(mirror);
    if (!positions.containsKey(name)) {
      positions.put(name, all.size());
      describe(add(name, mirror));
    }
    return positions.get(name);
  }

  /** A class of ours, which is a subtype of {@code like}. */
  int enterOwn(String name, TypeMirror like) {
    Catalog.Type type = add(name, like);
    type.noun = name.startsWith("Stub") ? shortened(name.substring("Stub".length())) : name;
    type.sharing = "Sink";
    return all.size() - 1;
  }

  /** One that only the functions which are made for it give or take. */
  int enterApart(String name, String noun) {
    add(name, null).noun = noun;
    return all.size() - 1;
  }

  /** The fields are parted by spaces. Each is a text, but for one that is called {@code status}. */
  int enterRecord(String name, String noun, String fields) {
    int status = enter(parse("int"));
    Catalog.Type type = get(enterApart(name, noun));
    type.kind = Kind.RECORD;
    type.element = status;
    type.constants = List.of(fields.split(" "));
    return all.size() - 1;
  }

  /** Reads a type of the JDK in simple names. Null if the release lacks it. */
  TypeMirror parse(String text) {
    if (text.endsWith("[]")) {
      return builder.types.getArrayType(parse(text.substring(0, text.length() - 2)));
    }
    if (text.equals("?")) {
      return builder.types.getWildcardType(null, null);
    }
    if (Character.isLowerCase(text.charAt(0))) {
      TypeKind kind = TypeKind.valueOf(text.toUpperCase(Locale.ROOT));
      return kind.isPrimitive()
          ? builder.types.getPrimitiveType(kind)
          : builder.types.getNoType(kind);
    }
    String[] pieces = text.split("[<,>] ?");
    List<TypeMirror> arguments = new ArrayList<>();
    List.of(pieces).subList(1, pieces.length).forEach(piece -> arguments.add(parse(piece)));
    return standard(pieces[0], arguments.toArray(TypeMirror[]::new));
  }

  DeclaredType standard(String name, TypeMirror... arguments) {
    TypeElement element = builder.names.standard(name);
    return element == null ? null : builder.types.getDeclaredType(element, arguments);
  }

  /** The arguments with which the type is one of the JDK's generic types, or null if it is none. */
  List<TypeMirror> argumentsAs(TypeMirror type, String name) {
    DeclaredType found = builder.generics.as(type, builder.names.standard(name));
    if (found == null) {
      return null;
    }
    List<TypeMirror> arguments = new ArrayList<>(found.getTypeArguments());
    while (arguments.size() < ((TypeElement) found.asElement()).getTypeParameters().size()) {
      arguments.add(parse("?"));
    }
    return arguments;
  }

  private Catalog.Type add(String name, TypeMirror mirror) {
    Catalog.Type type = new Catalog.Type();
    type.name = name;
    type.mirror = mirror;
    type.kind = Kind.OPAQUE;
    type.noun = "";
    all.add(type);
    return type;
  }

  private void describe(Catalog.Type type) {
    String standard = standardName(type.mirror);
    type.isBoxed = BOXES.containsKey(standard);
    type.binaryName = builder.binaryName(type.mirror);
    if (type.mirror instanceof ArrayType array) {
      describeArray(type, array);
    } else if (type.mirror instanceof DeclaredType declared && !type.isBoxed) {
      String simple = declared.asElement().getSimpleName().toString();
      type.noun = NOUNS.getOrDefault(standard, shortened(simple));
      describeClass(type, declared, standard);
    } else {
      describePrimitive(type, BOXES.getOrDefault(standard, type.name));
    }
  }

  /** People call a variable of a class with a long name by the last word of that. */
  private static String shortened(String name) {
    return name.length() <= LONGEST_NOUN
        ? name
        : name.replaceFirst("Impl$", "").replaceFirst(".*(?=[A-Z][a-z]{2})", "");
  }

  private static void describePrimitive(Catalog.Type type, String name) {
    type.isLiteral = !name.equals("void");
    type.kind =
        switch (name) {
          case "void" -> Kind.VOID;
          case "boolean" -> Kind.BOOL;
          case "char" -> Kind.CHAR;
          case "float", "double" -> Kind.FLOAT;
          default -> Kind.INT;
        };
    type.bits = Map.of("byte", 8, "short", 16, "long", 64, "double", 64).getOrDefault(name, 32);
  }

  private void describeArray(Catalog.Type type, ArrayType array) {
    type.element = enter(array.getComponentType());
    type.isLiteral = get(type.element).isLiteral;
    type.kind =
        Map.of("byte[]", Kind.BYTES, "char[]", Kind.CHARS).getOrDefault(type.name, Kind.ARRAY);
    type.noun = type.kind == Kind.ARRAY ? "array" : type.kind.name().toLowerCase(Locale.ROOT);
  }

  private void describeClass(Catalog.Type type, DeclaredType declared, String standard) {
    if (standard.equals("String")) {
      type.kind = Kind.TEXT;
      type.isLiteral = true;
    } else if (PLAIN.contains(standard)) {
      type.kind = Kind.PLAIN;
    } else if (WORDINGS.containsKey(standard)) {
      type.kind = Kind.WORDED;
      type.wording = builder.names.adapt(WORDINGS.get(standard));
    } else if (declared.asElement().getKind() == ElementKind.ENUM) {
      type.constants =
          declared.asElement().getEnclosedElements().stream()
              .filter(member -> member.getKind() == ElementKind.ENUM_CONSTANT)
              .map(member -> member.getSimpleName().toString())
              .toList();
      type.isLiteral = !type.constants.isEmpty();
      type.kind = type.isLiteral ? Kind.ENUM : Kind.OPAQUE;
    } else {
      type.sharing = SINKS.contains(standard) ? "Sink" : "Aliased";
      describeContainer(type, declared);
    }
  }

  private void describeContainer(Catalog.Type type, DeclaredType declared) {
    for (Kind kind : List.of(Kind.LIST, Kind.SET, Kind.MAP, Kind.OPTIONAL)) {
      String name = kind.name().charAt(0) + kind.name().substring(1).toLowerCase(Locale.ROOT);
      List<TypeMirror> arguments = argumentsAs(declared, name);
      if (arguments != null) {
        type.key = part(arguments.get(0), declared);
        type.element = part(arguments.get(arguments.size() - 1), declared);
        type.kind = kind;
        return;
      }
    }
  }

  /** A part that could hold its whole, or that no test can name, counts as any object. */
  private int part(TypeMirror argument, DeclaredType whole) {
    TypeMirror part = builder.generics.upper(argument);
    boolean mayRecur =
        Generics.depth(part) >= Generics.depth(whole)
            && (argumentsAs(part, "Collection") != null || argumentsAs(part, "Map") != null);
    return enter(
        mayRecur || Names.NOWHERE.equals(builder.names.scope(part)) ? parse("Object") : part);
  }
}
