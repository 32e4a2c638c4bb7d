package testwright.tool;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Offers the factories, builders and fakes that stand among the project's own tests. */
final class OwnHelpers {
  /** The search can neither vary what these give a helper, nor see all that it might do. */
  private static final Pattern WILD =
      Pattern.compile(
          "java/lang/(System\\.(getenv|getProp|currentTime|nanoTime)|Runtime|ProcessBuilder)"
              + "|java/time/\\w+\\.(now|system)|java/util/(Date\\.<init>\\(\\)|\\w*Calendar)"
              + "|java/(io/File|nio/file/Files)\\.(delete|move|rename)|.*[Rr]andom|.*Faker");

  private final Builder builder;

  private OwnHelpers(Builder builder) {
    this.builder = builder;
  }

  static void offer(Builder builder) throws IOException {
    int before = builder.catalog.functions.size();
    List<String> sources = builder.module.layout.testSources();
    Classes tests = new Classes(builder.module.layout.testClasses().stream());
    for (ClassNode node : tests.all()) {
      boolean isFit = !node.name.contains("$") && isTame(node, tests, sources, new HashSet<>());
      TypeElement type = isFit ? builder.find(node.name) : null;
      if (type != null && type.getTypeParameters().isEmpty() && !holdsTests(type)) {
        new OwnHelpers(builder).offer(type);
      }
    }
    builder.catalog.borrowsHelpers = builder.catalog.functions.size() > before;
  }

  /** Whether it is shared and keeps away from the world, as do the tests' classes that it uses. */
  private static boolean isTame(
      ClassNode node, Classes tests, List<String> sources, Set<ClassNode> seen) {
    if (node == null || !seen.add(node)) {
      return true;
    }
    List<String> used = new ArrayList<>(List.of(node.superName));
    node.innerClasses.forEach(it -> used.add(it.name));
    for (MethodNode method : node.methods) {
      for (AbstractInsnNode step : method.instructions) {
        if (step instanceof MethodInsnNode call) {
          if (WILD.matcher(call.owner + "." + call.name + call.desc).lookingAt()) {
            return false;
          }
          used.add(call.owner);
        } else if (step instanceof FieldInsnNode field) {
          used.add(field.owner);
        }
      }
    }
    String file = "/" + node.name.split("\\$")[0] + ".java";
    return sources.stream().anyMatch(it -> it.endsWith(file))
        && used.stream().allMatch(it -> isTame(tests.find(it), tests, sources, seen));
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
