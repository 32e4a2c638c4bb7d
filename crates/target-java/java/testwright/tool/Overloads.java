package testwright.tool;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.Types;
import testwright.runtime.Kind;

/** Finds where a printed call needs a cast or an array, so that it means the overload that ran. */
final class Overloads {
  private static final Map<Element, List<? extends Element>> MEMBERS = new WeakHashMap<>();

  private Overloads() {}

  /** What other overloads take at this position, where they might take the rest too. */
  static List<TypeMirror> rivals(
      Builder builder, DeclaredType owner, ExecutableElement method, int at) {
    Types types = builder.types;
    int count = method.getParameters().size();
    return others(builder, owner, method)
        .filter(other -> other.getParameters().size() == count)
        .filter(
            other ->
                IntStream.range(0, count)
                    .allMatch(it -> it == at || areAlike(types, method, other, it)))
        .map(other -> erased(types, other, at))
        .filter(rival -> !types.isSubtype(erased(types, method, at), rival))
        .toList();
  }

  /** The last parameter takes any number of arguments. */
  static void markSpread(
      Builder builder, DeclaredType owner, ExecutableElement method, Catalog.Param param) {
    Types types = builder.types;
    int last = method.getParameters().size() - 1;
    TypeMirror element = types.erasure(((ArrayType) param.mirror).getComponentType());
    List<ExecutableElement> others =
        others(builder, owner, method)
            .filter(other -> other.getParameters().size() >= last)
            .filter(
                other ->
                    IntStream.range(0, last).allMatch(at -> areAlike(types, method, other, at)))
            .toList();
    param.spreads =
        others.stream()
            .filter(other -> other.getParameters().size() > last)
            .map(other -> erased(types, other, last))
            .map(rival -> rival instanceof ArrayType array ? array.getComponentType() : rival)
            .noneMatch(rival -> types.isAssignable(element, rival));
    param.spreadsNothing =
        others.stream().noneMatch(it -> it.isVarArgs() || it.getParameters().size() == last);
  }

  /** Once all types are known. */
  static void markCasts(Builder builder) {
    List<Catalog.Type> all = builder.catalog.types;
    List<Catalog.Param> params = new ArrayList<>();
    builder.catalog.functions.forEach(function -> params.addAll(function.params));
    params.removeIf(param -> param.rivals.isEmpty());
    for (Catalog.Param param : params) {
      param.castsNull = param.rivals.stream().anyMatch(rival -> !rival.getKind().isPrimitive());
      for (int at = 0; at < all.size(); at++) {
        Catalog.Type type = all.get(at);
        boolean isPassed =
            at == param.ty
                || type.supertypes.contains(param.ty)
                || all.get(param.ty).kind == Kind.PLAIN;
        // A literal of a box is written as a primitive.
        if (isPassed
            && type.mirror != null
            && (type.isBoxed || !type.name.equals(param.declared))
            && param.rivals.stream()
                .anyMatch(rival -> builder.types.isAssignable(type.mirror, rival))) {
          param.castFor.add(at);
        }
      }
    }
  }

  private static Stream<ExecutableElement> others(
      Builder builder, DeclaredType owner, ExecutableElement method) {
    return MEMBERS
        .computeIfAbsent(owner.asElement(), it -> builder.elements.getAllMembers((TypeElement) it))
        .stream()
        .filter(member -> member.getKind() == method.getKind() && !member.equals(method))
        .filter(member -> member.getSimpleName().equals(method.getSimpleName()))
        .filter(member -> !Names.NOWHERE.equals(builder.names.ownScope(member)))
        .map(ExecutableElement.class::cast);
  }

  private static boolean areAlike(
      Types types, ExecutableElement one, ExecutableElement other, int at) {
    return types.isAssignable(erased(types, one, at), erased(types, other, at))
        || types.isAssignable(erased(types, other, at), erased(types, one, at));
  }

  private static TypeMirror erased(Types types, ExecutableElement method, int at) {
    return types.erasure(method.getParameters().get(at).asType());
  }
}
