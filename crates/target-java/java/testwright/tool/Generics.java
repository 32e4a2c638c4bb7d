package testwright.tool;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.TypeParameterElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.type.TypeVariable;
import javax.lang.model.type.WildcardType;
import javax.lang.model.util.Types;

/** Chooses the types that stand for type variables, and puts them in. */
final class Generics {
  private final Types types;
  private final TypeMirror object;

  /** The plainest first. Texts stand for nearly all, so that what one call gives, another takes. */
  private final List<TypeMirror> favourites;

  private final List<TypeMirror> own;

  Generics(Types types, TypeMirror object, List<TypeMirror> favourites, List<TypeMirror> own) {
    this.types = types;
    this.object = object;
    this.favourites = favourites;
    this.own = own;
  }

  /** Either bound of a wildcard, or null. */
  static TypeMirror bound(TypeMirror wildcard) {
    WildcardType type = (WildcardType) wildcard;
    return type.getSuperBound() == null ? type.getExtendsBound() : type.getSuperBound();
  }

  static List<? extends TypeMirror> parts(TypeMirror type) {
    return switch (type.getKind()) {
      case ARRAY -> List.of(((ArrayType) type).getComponentType());
      case WILDCARD -> Stream.ofNullable(bound(type)).toList();
      case DECLARED -> ((DeclaredType) type).getTypeArguments();
      default -> List.of();
    };
  }

  static boolean mentions(TypeMirror type, Element variable) {
    return type instanceof TypeVariable own && own.asElement().equals(variable)
        || parts(type).stream().anyMatch(part -> mentions(part, variable));
  }

  static int depth(TypeMirror type) {
    int own = type.getKind() == TypeKind.WILDCARD ? 0 : 1;
    return parts(type).stream().mapToInt(part -> own + depth(part)).max().orElse(0);
  }

  /** What each variable of the class, and of those around it, is in this type. */
  static Map<Element, TypeMirror> bindings(DeclaredType type) {
    Map<Element, TypeMirror> bindings = new HashMap<>();
    List<? extends TypeMirror> arguments = type.getTypeArguments();
    for (int at = 0; at < arguments.size(); at++) {
      bindings.put(((TypeElement) type.asElement()).getTypeParameters().get(at), arguments.get(at));
    }
    if (type.getEnclosingType() instanceof DeclaredType outer) {
      bindings.putAll(bindings(outer));
    }
    return bindings;
  }

  /** Adds a type for each variable, and says whether there is one. */
  boolean choose(
      List<? extends TypeParameterElement> variables, Map<Element, TypeMirror> bindings) {
    List<TypeParameterElement> waiting = new ArrayList<>(variables);
    // A bound may name a later variable.
    for (int round = 0; round < variables.size(); round++) {
      waiting.removeIf(variable -> bindings.containsKey(variable) || choose(variable, bindings));
    }
    return waiting.isEmpty();
  }

  private boolean choose(TypeParameterElement variable, Map<Element, TypeMirror> bindings) {
    Stream<TypeMirror> bounds = variable.getBounds().stream().map(it -> put(it, bindings));
    for (TypeMirror candidate :
        Stream.of(favourites.stream(), bounds, own.stream()).flatMap(it -> it).toList()) {
      bindings.put(variable, candidate);
      if (isConcrete(candidate)
          && variable.getBounds().stream()
              .allMatch(bound -> types.isSubtype(candidate, put(bound, bindings)))) {
        return true;
      }
      bindings.remove(variable);
    }
    return false;
  }

  /** As a variable can be declared: a wildcard on its own becomes what is known of its values. */
  TypeMirror put(TypeMirror type, Map<Element, TypeMirror> bindings) {
    return upper(substitute(type, bindings));
  }

  TypeMirror upper(TypeMirror type) {
    if (type instanceof WildcardType wildcard) {
      return wildcard.getExtendsBound() == null ? object : wildcard.getExtendsBound();
    }
    return type;
  }

  /** The type with each wildcard among its arguments replaced by its bound, or by a text. */
  DeclaredType withoutWildcards(DeclaredType type) {
    List<TypeMirror> arguments = new ArrayList<>(type.getTypeArguments());
    arguments.replaceAll(
        it -> it instanceof WildcardType ? bound(it) == null ? favourites.get(0) : bound(it) : it);
    return declared(type, type.getEnclosingType(), arguments);
  }

  /** The supertype that has this class, or null. */
  DeclaredType as(TypeMirror type, Element wanted) {
    if (!(type instanceof DeclaredType declared) || type.getKind() != TypeKind.DECLARED) {
      return null;
    }
    if (declared.asElement().equals(wanted)) {
      return declared;
    }
    return parents(declared)
        .map(it -> as(it, wanted))
        .flatMap(Stream::ofNullable)
        .findFirst()
        .orElse(null);
  }

  /** Unlike javac's own, they keep wildcards and do not capture them. */
  Stream<DeclaredType> parents(DeclaredType type) {
    TypeElement element = (TypeElement) type.asElement();
    boolean isRaw = type.getTypeArguments().size() < element.getTypeParameters().size();
    return Stream.concat(Stream.of(element.getSuperclass()), element.getInterfaces().stream())
        .filter(parent -> parent.getKind() == TypeKind.DECLARED)
        .map(
            parent -> (DeclaredType) (isRaw ? types.erasure(parent) : put(parent, bindings(type))));
  }

  private TypeMirror substitute(TypeMirror type, Map<Element, TypeMirror> bindings) {
    return switch (type.getKind()) {
      case TYPEVAR -> bindings.getOrDefault(((TypeVariable) type).asElement(), type);
      case ARRAY -> types.getArrayType(put(((ArrayType) type).getComponentType(), bindings));
      case WILDCARD -> wildcard((WildcardType) type, bindings);
      case DECLARED -> {
        DeclaredType declared = (DeclaredType) type;
        yield declared(
            declared,
            substitute(declared.getEnclosingType(), bindings),
            declared.getTypeArguments().stream().map(it -> substitute(it, bindings)).toList());
      }
      default -> type;
    };
  }

  private TypeMirror wildcard(WildcardType type, Map<Element, TypeMirror> bindings) {
    TypeMirror bound = bound(type) == null ? null : substitute(bound(type), bindings);
    if (bound == null || bound instanceof WildcardType) {
      return types.getWildcardType(null, null);
    }
    boolean isUpper = type.getSuperBound() == null;
    return types.getWildcardType(isUpper ? bound : null, isUpper ? null : bound);
  }

  private DeclaredType declared(DeclaredType like, TypeMirror outer, List<TypeMirror> arguments) {
    TypeElement element = (TypeElement) like.asElement();
    TypeMirror[] all = arguments.toArray(TypeMirror[]::new);
    return outer instanceof DeclaredType around && !around.getTypeArguments().isEmpty()
        ? types.getDeclaredType(around, element, all)
        : types.getDeclaredType(element, all);
  }

  private static boolean isConcrete(TypeMirror type) {
    return type.getKind() != TypeKind.TYPEVAR
        && parts(type).stream().allMatch(Generics::isConcrete);
  }
}
