package testwright.tool;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** The bytecode of a module and of the project's other modules that it uses. */
final class Classes {
  record Method(ClassNode owner, MethodNode node) {}

  private final Map<String, ClassNode> nodes = new TreeMap<>();
  private final Map<String, byte[]> bytes = new HashMap<>();
  private final Map<String, String> folders = new HashMap<>();

  /** The instance methods with a body, by name and descriptor. */
  private final Map<String, List<Method>> namesakes = new HashMap<>();

  Classes(Stream<String> roots) throws IOException {
    for (String root : roots.toList()) {
      try (Stream<Path> files = Files.walk(Path.of(root))) {
        for (Path file : files.sorted().toList()) {
          if (isClass(Path.of(root).relativize(file).toString())) {
            enter(root, Files.readAllBytes(file));
          }
        }
      }
    }
  }

  static boolean isClass(String entry) {
    return entry.endsWith(".class") && !entry.contains("-");
  }

  static ClassNode parse(byte[] code) {
    ClassNode node = new ClassNode();
    new ClassReader(code).accept(node, ClassReader.EXPAND_FRAMES);
    return node;
  }

  /** Its file's name behind the folders of its package. */
  static String sourceOf(ClassNode type) {
    return type.name.substring(0, type.name.lastIndexOf('/') + 1) + type.sourceFile;
  }

  Collection<ClassNode> all() {
    return nodes.values();
  }

  /** Null if it is not the project's. */
  ClassNode find(String name) {
    return nodes.get(name);
  }

  /** Those that both have become the other's. */
  void replaceBy(Classes other) {
    Map<String, byte[]> all = new TreeMap<>(bytes);
    all.replaceAll(other.bytes::getOrDefault);
    nodes.clear();
    namesakes.clear();
    all.forEach((name, code) -> enter(folders.get(name), code));
  }

  /** These, and more that come from no folder. */
  Classes with(Collection<byte[]> others) throws IOException {
    if (others.isEmpty()) {
      return this;
    }
    Classes all = new Classes(Stream.empty());
    nodes.keySet().forEach(name -> all.enter(folders.get(name), bytes.get(name)));
    others.forEach(code -> all.enter("", code));
    return all;
  }

  /** One that may be rewritten. */
  ClassNode copyOf(ClassNode type) {
    return parse(bytes.get(type.name));
  }

  String folderOf(ClassNode type) {
    return folders.get(type.name);
  }

  /** The class and its supertypes, nearest first. Only the project's own lead further. */
  List<String> ancestors(String name) {
    List<String> all = new ArrayList<>(List.of(name));
    for (int at = 0; at < all.size(); at++) {
      ClassNode node = find(all.get(at));
      if (node != null) {
        Stream.concat(Stream.ofNullable(node.superName), node.interfaces.stream())
            .filter(parent -> !all.contains(parent))
            .forEach(all::add);
      }
    }
    return all;
  }

  boolean isException(String type) {
    return ancestors(type).stream()
        .anyMatch(it -> find(it) == null && it.matches(".*(Exception|Error|Throwable)"));
  }

  /** The project's methods that a call may run. Those of {@code Object} are taken for harmless. */
  List<Method> callees(String owner, String name, String descriptor, boolean isVirtual) {
    List<Method> found = new ArrayList<>();
    ancestors(owner).stream()
        .map(this::find)
        .flatMap(Stream::ofNullable)
        .flatMap(type -> type.methods.stream().map(method -> new Method(type, method)))
        .filter(it -> it.node().name.equals(name) && it.node().desc.equals(descriptor))
        .limit(1)
        .forEach(found::add);
    if (isVirtual && !owner.equals("java/lang/Object")) {
      for (Method other : namesakes.getOrDefault(name + descriptor, List.of())) {
        if (!found.contains(other) && mayBeA(other.owner(), owner)) {
          found.add(other);
        }
      }
    }
    return found;
  }

  /** The supertypes of the JDK's classes are not known here, and so are guessed by package. */
  private boolean mayBeA(ClassNode type, String other) {
    String area = other.substring(0, other.lastIndexOf('/') + 1);
    boolean isOpen = area.equals("java/util/") || area.equals("java/io/");
    return ancestors(type.name).stream()
        .anyMatch(it -> it.equals(other) || isOpen && it.startsWith(area) && !isMarker(it));
  }

  private static boolean isMarker(String type) {
    return type.equals("java/io/Serializable") || type.equals("java/util/RandomAccess");
  }

  private void enter(String root, byte[] code) {
    ClassNode node = parse(code);
    if (nodes.putIfAbsent(node.name, node) != null) {
      return;
    }
    bytes.put(node.name, code);
    folders.put(node.name, root);
    for (MethodNode method : node.methods) {
      if ((method.access & (Opcodes.ACC_STATIC | Opcodes.ACC_ABSTRACT)) == 0) {
        List<Method> list =
            namesakes.computeIfAbsent(method.name + method.desc, it -> new ArrayList<>());
        list.add(new Method(node, method));
      }
    }
  }
}
