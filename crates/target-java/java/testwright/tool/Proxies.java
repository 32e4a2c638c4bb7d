package testwright.tool;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeParameterElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import org.objectweb.asm.tree.MethodInsnNode;

/**
 * Gives a library that implements interfaces at run time some to implement. Most of its code runs
 * only when a method of such an object is called.
 */
final class Proxies {
  private static final Pattern MAKING =
      Pattern.compile(
          ".*(Proxy\\.newProxyInstance|\\.defineClass|/(cglib|bytebuddy|javassist)/.*)");

  /**
   * They need no type arguments, and have methods that take and give texts, numbers and nothing.
   */
  private static final List<String> INTERFACES = List.of("MatchResult", "Lock");

  /** Empty for any other library. */
  final List<TypeMirror> types;

  private final Builder builder;

  Proxies(Builder builder) {
    this.builder = builder;
    boolean makesAny =
        builder.module.classes.all().stream()
            .filter(builder.module::isOwn)
            .flatMap(type -> type.methods.stream())
            .flatMap(method -> Stream.of(method.instructions.toArray()))
            .anyMatch(
                it ->
                    it instanceof MethodInsnNode call
                        && MAKING.matcher(call.owner + "." + call.name).matches());
    types = makesAny ? INTERFACES.stream().map(builder.table::parse).toList() : List.of();
  }

  /** What else the variable is, if the method takes such an object or its class and gives one. */
  List<TypeMirror> typesFor(ExecutableElement method, TypeParameterElement variable) {
    boolean isGiven =
        builder.types.isSameType(method.getReturnType(), variable.asType())
            && method.getParameters().stream()
                .anyMatch(it -> Generics.mentions(it.asType(), variable))
            && TypeTable.standardName(variable.getBounds().get(0)).equals("Object");
    return isGiven ? types : List.of();
  }

  /** Says whether the type is one of them. */
  boolean offerCalls(DeclaredType type) {
    if (types.stream().noneMatch(it -> builder.types.isSameType(it, type))) {
      return false;
    }
    for (ExecutableElement method :
        ElementFilter.methodsIn(type.asElement().getEnclosedElements())) {
      for (Catalog.Function call : builder.members.calls().offer(type, method, null)) {
        call.dispatches = true;
        call.raises = true;
        call.observer = null;
        call.params.get(0).changes = true;
      }
    }
    return true;
  }
}
