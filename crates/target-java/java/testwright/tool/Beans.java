package testwright.tool;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;

/**
 * The classes that Spring would make for a project, and which of them a test can use as they are.
 */
final class Beans {
  static final String INJECTED = "Autowired|Inject|Resource|PersistenceContext|Value";

  /** The classes through which code reaches a database, a file or another service. */
  static final Pattern OUTWARD =
      Pattern.compile(
          "java/net/(http/.*|URL|\\w*Socket)|java/nio/file/Files|java/io/File\\w*|javax?/sql/.*"
              + "|.*/(EntityManager|RestTemplate|RestClient|WebClient)[^/]*|(okhttp3|feign|com/amazonaws|software/amazon)/.*"
              + "|org/(jooq|apache/(http|hc|kafka))/.*|org/springframework/(jdbc|mail|kafka|amqp|jms|data/\\w*/core)/.*");

  private final Builder builder;
  private final Map<TypeElement, Boolean> areMocked = new HashMap<>();

  /** With those of other modules, and those that the build has generated. */
  final List<TypeElement> all = new ArrayList<>();

  Beans(Builder builder) {
    this.builder = builder;
    for (ClassNode node : builder.module.classes.all()) {
      TypeElement type = node.name.matches(".*\\$\\d.*") ? null : builder.find(node.name);
      if (type != null
          && !type.getModifiers().contains(Modifier.ABSTRACT)
          && (Annotations.inherits(type, "Component")
              || Annotations.has(type, "ConfigurationProperties"))) {
        all.add(type);
      }
    }
  }

  List<TypeElement> ofType(TypeMirror type) {
    return all.stream().filter(it -> builder.types.isSubtype(it.asType(), type)).toList();
  }

  /** Null if a mock has to stand in: there is no one class, or its work lies outside. */
  TypeElement realFor(DeclaredType wanted) {
    List<TypeElement> found = ofType(wanted);
    TypeElement type = found.size() == 1 ? found.get(0) : null;
    return type == null || areMocked.computeIfAbsent(type, it -> isOutward(it) || isMute(it))
        ? null
        : type;
  }

  /** The one that Spring calls, or null. */
  static ExecutableElement constructor(TypeElement type) {
    List<ExecutableElement> all = ElementFilter.constructorsIn(type.getEnclosedElements());
    return Stream.concat(
            all.stream().filter(it -> all.size() == 1 || Annotations.has(it, INJECTED)),
            all.stream().filter(it -> it.getParameters().isEmpty()))
        .findFirst()
        .orElse(null);
  }

  /** With those that it inherits from the project's classes. */
  Stream<? extends Element> members(TypeElement type) {
    return lineage(type).flatMap(it -> it.getEnclosedElements().stream());
  }

  /** Those of its own code, of what it inherits from the project, and of its inner classes. */
  Stream<AbstractInsnNode> steps(TypeElement type) {
    List<String> names = lineage(type).map(this::internalName).toList();
    return builder.module.classes.all().stream()
        .filter(node -> names.stream().anyMatch(it -> (node.name + "$").startsWith(it + "$")))
        .flatMap(node -> node.methods.stream())
        .flatMap(method -> Stream.of(method.instructions.toArray()));
  }

  /** Whether it keeps what one request leaves for the next. */
  boolean hasState(TypeElement type) {
    return members(type)
        .filter(it -> it.getKind().isField() && !Members.isStatic(it))
        .anyMatch(
            it -> TypeTable.standardName(it.asType()).matches(".*(Map|List|Set|Queue|Deque)"));
  }

  String internalName(TypeElement type) {
    return builder.elements.getBinaryName(type).toString().replace('.', '/');
  }

  private Stream<TypeElement> lineage(TypeElement type) {
    return builder
        .ancestors((DeclaredType) type.asType())
        .map(it -> (TypeElement) it.asElement())
        .distinct()
        .filter(it -> builder.module.classes.find(internalName(it)) != null);
  }

  boolean isOutward(TypeElement type) {
    return steps(type)
        .anyMatch(it -> it instanceof MethodInsnNode call && OUTWARD.matcher(call.owner).matches());
  }

  /**
   * It serves an interface, and neither answers nor keeps anything, so only a mock shows its calls.
   */
  private boolean isMute(TypeElement type) {
    return !type.getInterfaces().isEmpty()
        && members(type)
            .filter(it -> !Members.isStatic(it))
            .allMatch(
                it ->
                    it instanceof ExecutableElement method
                        ? method.getReturnType().getKind() == TypeKind.VOID
                        : it.asType().toString().endsWith("Logger"));
  }
}
