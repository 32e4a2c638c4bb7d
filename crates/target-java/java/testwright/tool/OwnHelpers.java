package testwright.tool;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import org.objectweb.asm.tree.ClassNode;

/** Offers the factories, builders and fakes that stand among the project's own tests. */
final class OwnHelpers {
  private final Builder builder;

  private OwnHelpers(Builder builder) {
    this.builder = builder;
  }

  static void offer(Builder builder) throws IOException {
    int before = builder.catalog.functions.size();
    List<String> sources = builder.module.layout.testSources();
    for (ClassNode node : new Classes(builder.module.layout.testClasses().stream()).all()) {
      boolean isShared = sources.stream().anyMatch(it -> it.endsWith("/" + node.name + ".java"));
      TypeElement type = isShared ? builder.find(node.name) : null;
      if (type != null && type.getTypeParameters().isEmpty() && !holdsTests(type)) {
        new OwnHelpers(builder).offer(type);
      }
    }
    builder.catalog.borrowsHelpers = builder.catalog.functions.size() > before;
  }

  private void offer(TypeElement type) {
    DeclaredType declared = (DeclaredType) type.asType();
    List<ExecutableElement> methods = ElementFilter.methodsIn(type.getEnclosedElements());
    boolean isFake = builder.ancestors(declared).anyMatch(this::isOwn);
    boolean isBuilder =
        methods.stream().anyMatch(it -> !Members.isStatic(it) && isOwn(it.getReturnType()));
    for (ExecutableElement method : methods) {
      boolean givesItself = builder.types.isSameType(method.getReturnType(), declared);
      if (isOwn(method.getReturnType()) && (Members.isStatic(method) || !isFake)
          || givesItself && (isFake || isBuilder)) {
        builder.members.calls().offer(declared, method, null);
      }
    }
    if ((isFake || isBuilder)
        && type.getKind() == ElementKind.CLASS
        && !type.getModifiers().contains(Modifier.ABSTRACT)) {
      ElementFilter.constructorsIn(type.getEnclosedElements())
          .forEach(it -> builder.members.calls().offer(declared, it, null));
    }
  }

  private boolean isOwn(TypeMirror type) {
    return builder.own.contains(builder.types.asElement(type));
  }

  /** Or what JUnit runs around them. */
  private static boolean holdsTests(TypeElement type) {
    return type.getSimpleName().toString().matches(".*(Test|Tests|TestCase|IT)\\d*")
        || Stream.concat(Stream.of(type), type.getEnclosedElements().stream())
            .flatMap(it -> it.getAnnotationMirrors().stream())
            .anyMatch(it -> it.getAnnotationType().toString().startsWith("org.junit."));
  }
}
