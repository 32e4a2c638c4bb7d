package testwright.tool;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.lang.model.element.Element;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.type.WildcardType;
import javax.lang.model.util.Elements;

/**
 * Spells types, and says from where they can be named. A simple name means one class in all tests
 * of a module, and every other class of that name is spelled in full.
 */
final class Names {
  /** The scope of what any test may name. Any other scope is a package. */
  static final String ANYWHERE = null;

  static final String NOWHERE = "?";

  /** What the printer writes by itself. */
  private static final List<String> RESERVED =
      List.of(
          "Test",
          "ParameterizedTest",
          "CsvSource",
          "TempDir",
          "Rule",
          "TemporaryFolder",
          "Disabled",
          "Ignore",
          "Timeout");

  private static final List<String> PACKAGES =
      List.of(
          "lang",
          "util",
          "io",
          "math",
          "time",
          "time.format",
          "time.temporal",
          "nio",
          "nio.file",
          "nio.charset",
          "nio.channels",
          "net",
          "text",
          "util.function",
          "util.stream",
          "util.regex",
          "util.concurrent",
          "util.concurrent.atomic",
          "util.concurrent.locks",
          "lang.reflect",
          "lang.annotation",
          "security");

  private static final Pattern CLASS_OR_TEXT =
      Pattern.compile("\"(\\\\.|[^\"\\\\])*\"|(?<![\\w.])[A-Z]\\w+");

  private final Elements elements;
  private final Map<String, String> imports;

  /** The class that has each simple name. It is empty for a name that none may have. */
  private final Map<String, String> owners = new HashMap<>();

  Names(Elements elements, List<TypeElement> own, Map<String, String> imports) {
    this.elements = elements;
    this.imports = imports;
    for (TypeElement type : own) {
      owners.merge(type.getSimpleName().toString(), type.toString(), (one, other) -> "");
    }
    RESERVED.forEach(name -> owners.put(name, ""));
  }

  /** The narrower of two scopes. */
  static String within(String one, String other) {
    return one == ANYWHERE ? other : other == ANYWHERE || other.equals(one) ? one : NOWHERE;
  }

  String packageOf(Element element) {
    return elements.getPackageOf(element).getQualifiedName().toString();
  }

  /** That of a member or a class, whatever encloses it. */
  String ownScope(Element element) {
    if (element.getModifiers().contains(Modifier.PUBLIC)) {
      return ANYWHERE;
    }
    return element.getModifiers().contains(Modifier.PRIVATE) ? NOWHERE : packageOf(element);
  }

  String scope(TypeElement type) {
    String outer = packageOf(type).isEmpty() ? "" : ANYWHERE;
    return switch (type.getNestingKind()) {
      case TOP_LEVEL -> within(outer, ownScope(type));
      case MEMBER -> within(scope((TypeElement) type.getEnclosingElement()), ownScope(type));
      default -> NOWHERE;
    };
  }

  String scope(TypeMirror type) {
    return switch (type.getKind()) {
      case ARRAY -> scope(((ArrayType) type).getComponentType());
      case WILDCARD -> Generics.bound(type) == null ? ANYWHERE : scope(Generics.bound(type));
      case DECLARED -> {
        String scope = scope((TypeElement) ((DeclaredType) type).asElement());
        for (TypeMirror argument : ((DeclaredType) type).getTypeArguments()) {
          scope = within(scope, scope(argument));
        }
        yield scope;
      }
      default ->
          type.getKind().isPrimitive() || type.getKind() == TypeKind.VOID ? ANYWHERE : NOWHERE;
    };
  }

  String spell(TypeMirror type) {
    if (type instanceof ArrayType array) {
      return spell(array.getComponentType()) + "[]";
    }
    if (type instanceof WildcardType wildcard) {
      String relation = wildcard.getSuperBound() == null ? "? extends " : "? super ";
      return Generics.bound(type) == null ? "?" : relation + spell(Generics.bound(type));
    }
    if (type instanceof DeclaredType declared) {
      String name = spell((TypeElement) declared.asElement());
      if (declared.getEnclosingType() instanceof DeclaredType outer) {
        name = spell(outer) + "." + declared.asElement().getSimpleName();
      }
      return name + arguments(declared.getTypeArguments());
    }
    return type.getKind().name().toLowerCase(java.util.Locale.ROOT);
  }

  /** In angle brackets, if there are any. */
  String arguments(List<? extends TypeMirror> types) {
    return types.isEmpty()
        ? ""
        : types.stream().map(this::spell).collect(Collectors.joining(", ", "<", ">"));
  }

  String spell(TypeElement type) {
    String name = type.getSimpleName().toString();
    if (type.getEnclosingElement() instanceof TypeElement outer) {
      return spell(outer) + "." + name;
    }
    String full = type.getQualifiedName().toString();
    String owner =
        owners.computeIfAbsent(
            name,
            it -> elements.getTypeElement("java.lang." + it) == null ? full : "java.lang." + it);
    // Up to Java 8, no annotation can allow the import of a deprecated class.
    if (!owner.equals(full) || elements.isDeprecated(type)) {
      return full;
    }
    if (!full.equals("java.lang." + name) && !full.equals(name)) {
      imports.put(name, full);
    }
    return name;
  }

  /** A class of a library by its qualified name. */
  String spell(String qualified) {
    TypeElement type = elements.getTypeElement(qualified);
    return type == null ? qualified : spell(type);
  }

  /** The methods are parted by spaces. */
  void importStatically(String owner, String methods) {
    for (String method : methods.split(" ")) {
      imports.put(method, "static " + owner + "." + method);
    }
  }

  /** A class of the JDK by its simple name. Null if the release lacks it. */
  TypeElement standard(String name) {
    return PACKAGES.stream()
        .map(area -> elements.getTypeElement("java." + area + "." + name))
        .filter(type -> type != null && type.getModifiers().contains(Modifier.PUBLIC))
        .findFirst()
        .orElse(null);
  }

  /** Our own source, with the JDK's classes in it spelled as this module's tests must. */
  String adapt(String source) {
    return CLASS_OR_TEXT
        .matcher(source)
        .replaceAll(
            found -> {
              TypeElement type = found.group().startsWith("\"") ? null : standard(found.group());
              return Matcher.quoteReplacement(type == null ? found.group() : spell(type));
            });
  }

  /** Says whether one of our own classes can have the name. */
  boolean claim(String name) {
    return owners.putIfAbsent(name, "") == null;
  }
}
