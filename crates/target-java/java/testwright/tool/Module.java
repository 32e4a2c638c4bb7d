package testwright.tool;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** A module that its build tool has compiled. */
final class Module {
  /**
   * @param classes the folders of its own classes
   * @param siblings those of the project's other modules
   * @param compilePath all that its tests are compiled against
   * @param aimed if there are any, the only classes under test
   * @param sources for each file as the module names it, the copy to read
   * @param hasOwnThreads its JUnit can run a test on a thread of its own
   * @param temporaryFolder the field through which its tests get one, and the expression for that
   */
  record Layout(
      List<String> classes,
      List<String> siblings,
      List<String> libraries,
      String compilePath,
      List<String> aimed,
      Map<String, String> sources,
      List<String> testSources,
      List<String> testClasses,
      int release,
      List<String> temporaryFolder,
      boolean isJupiter,
      boolean hasOwnThreads,
      String cache) {}

  final Layout layout;

  /** Those that are rewritten. */
  final Classes project;

  /** The same, and the borrowed ones. */
  final Classes classes;

  final Borrowed borrowed;
  final Compiler compiler = new Compiler();
  final Sources sources;

  Module(Layout layout) throws IOException {
    this.layout = layout;
    project = new Classes(Stream.concat(layout.classes().stream(), layout.siblings().stream()));
    sources = new Sources(layout.sources());
    if (lacksLines()) {
      compileWithLines();
    }
    borrowed = new Borrowed(layout, project);
    classes = project.with(borrowed.code.values());
  }

  /** A build may leave out the numbers of lines, and the names of files. */
  boolean lacksLines() {
    List<MethodNode> bodies =
        project.all().stream()
            .filter(this::isOwn)
            .flatMap(type -> type.methods.stream())
            .filter(it -> it.instructions.size() > 0)
            .toList();
    return !bodies.isEmpty()
        && bodies.stream()
            .flatMap(it -> Stream.of(it.instructions.toArray()))
            .noneMatch(LineNumberNode.class::isInstance);
  }

  Path cached(String name) {
    return Path.of(layout.cache(), name);
  }

  String classPath() {
    Stream<List<String>> parts = Stream.of(layout.classes(), layout.siblings(), layout.libraries());
    return String.join(File.pathSeparator, parts.flatMap(List::stream).toList());
  }

  String withTestClasses(String classPath) {
    return String.join(
        File.pathSeparator,
        Stream.concat(Stream.of(classPath), layout.testClasses().stream()).toList());
  }

  /** The file of a class that is under test, as the module names it. Otherwise null. */
  String fileOf(ClassNode type) {
    return isOwn(type) ? sources.files.get(Classes.sourceOf(type)) : null;
  }

  boolean isOwn(ClassNode type) {
    return layout.classes().contains(project.folderOf(type));
  }

  /** Whether its code calls anything in one of these jars. */
  boolean uses(List<String> jars) throws IOException {
    Set<String> entries = new HashSet<>();
    for (String path : jars.stream().filter(it -> it.endsWith(".jar")).toList()) {
      try (JarFile jar = new JarFile(path)) {
        jar.stream().forEach(entry -> entries.add(entry.getName()));
      }
    }
    return project.all().stream()
        .filter(this::isOwn)
        .flatMap(type -> type.methods.stream())
        .flatMap(method -> Stream.of(method.instructions.toArray()))
        .anyMatch(
            it -> it instanceof MethodInsnNode call && entries.contains(call.owner + ".class"));
  }

  /** The endings of the files in other languages from which some of its classes come. */
  List<String> foreignSources() {
    return classes.all().stream()
        .filter(this::isOwn)
        .map(type -> type.sourceFile)
        .filter(Objects::nonNull)
        .map(file -> file.substring(file.lastIndexOf('.') + 1))
        .filter(ending -> !ending.equals("java"))
        .distinct()
        .toList();
  }

  private void compileWithLines() throws IOException {
    Map<String, String> texts = new TreeMap<>();
    for (Map.Entry<String, String> source : layout.sources().entrySet()) {
      texts.put(
          source.getKey(),
          new String(Files.readAllBytes(Path.of(source.getValue())), StandardCharsets.UTF_8));
    }
    texts.keySet().removeIf(name -> name.endsWith("module-info.java"));
    Path folder = cached("with-lines");
    Rewriter.empty(folder);
    compiler.compile(new Compiler.Job(texts, classPath(), layout.release(), folder.toString()));
    project.replaceBy(new Classes(Stream.of(folder.toString())));
  }
}
