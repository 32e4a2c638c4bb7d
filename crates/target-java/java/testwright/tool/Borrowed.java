package testwright.tool;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * The classes under test that have no sources in the module, such as the JDK's. Their bytecode is
 * read to learn what their methods do, and runs as it is.
 */
final class Borrowed {
  /** By their names in bytecode. */
  final List<String> aimed = new ArrayList<>();

  /** The names that were asked for in vain. */
  final List<String> missing = new ArrayList<>();

  /** The bytecode of those, of their supertypes and of the classes in either. */
  final Map<String, byte[]> code = new LinkedHashMap<>();

  Borrowed(Module.Layout layout, Classes project) throws IOException {
    List<URL> path = new ArrayList<>();
    for (String entry :
        Stream.of(layout.classes(), layout.siblings(), layout.libraries())
            .flatMap(List::stream)
            .toList()) {
      path.add(Path.of(entry).toUri().toURL());
    }
    try (var loader =
        new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      for (String qualified : layout.aimed()) {
        String name = qualified.replace('.', '/');
        while (name.contains("/") && loader.getResource(name + ".class") == null) {
          name = name.replaceFirst("/([^/]*)$", "\\$$1");
        }
        read(loader, name);
        ClassNode node = code.containsKey(name) ? Classes.parse(code.get(name)) : null;
        if (node != null
            && ((node.access & Opcodes.ACC_PUBLIC) != 0 || project.find(name) != null)) {
          aimed.add(name);
        } else {
          missing.add(qualified);
        }
      }
    }
    code.keySet().removeIf(name -> project.find(name) != null);
  }

  /**
   * Its public constructors, and the public methods that it has from anywhere but {@code Object}.
   */
  static List<ExecutableElement> executables(Builder builder, TypeElement type) {
    Map<String, ExecutableElement> found = new LinkedHashMap<>();
    List<? extends Element> members = builder.elements.getAllMembers(type);
    DeclaredType own = (DeclaredType) type.asType();
    builder
        .ancestors(own)
        .filter(it -> !TypeTable.standardName(it).equals("Object"))
        .flatMap(it -> ElementFilter.methodsIn(it.asElement().getEnclosedElements()).stream())
        .filter(members::contains)
        .forEach(
            method -> {
              Map<Element, TypeMirror> bindings =
                  Generics.bindings(builder.generics.as(own, method.getEnclosingElement()));
              Stream<String> types =
                  method.getParameters().stream()
                      .map(it -> builder.descriptor(builder.generics.put(it.asType(), bindings)));
              found.putIfAbsent(method.getSimpleName() + "" + types.toList(), method);
            });
    List<ExecutableElement> constructors =
        new ArrayList<>(ElementFilter.constructorsIn(type.getEnclosedElements()));
    // The numbers only tune a container, and no step limit would stop it from filling the memory.
    if (Stream.of("Collection", "Map").anyMatch(it -> builder.table.argumentsAs(own, it) != null)
        && constructors.stream().anyMatch(it -> it.getParameters().isEmpty())) {
      constructors.removeIf(it -> it.toString().matches(".*[(,](int|float)[,)].*"));
    }
    return Stream.concat(constructors.stream(), found.values().stream())
        .filter(it -> builder.names.ownScope(it) == Names.ANYWHERE)
        .toList();
  }

  /** What a source would say of it. Null if its class is not borrowed. */
  Sources.Declaration declaration(Builder builder, ExecutableElement method) {
    String name = builder.binaryName(method.getEnclosingElement().asType()).replace('.', '/');
    ClassNode type = builder.module.classes.find(name);
    if (aimed.isEmpty() || type == null || builder.module.isOwn(type)) {
      return null;
    }
    String descriptor =
        method.getParameters().stream()
            .map(it -> builder.descriptor(it.asType()))
            .collect(Collectors.joining("", "(", ")"));
    MethodNode body =
        type.methods.stream()
            .filter(
                it ->
                    method.getSimpleName().contentEquals(it.name) && it.desc.startsWith(descriptor))
            .findFirst()
            .orElse(new MethodNode());
    List<Sources.Parameter> parameters = new ArrayList<>();
    int slot = Members.isStatic(method) ? 0 : 1;
    for (VariableElement parameter : method.getParameters()) {
      // Whether null is taken is just what two implementations may differ in.
      boolean isOpen =
          parameter.asType().getKind() == TypeKind.TYPEVAR
              || TypeTable.standardName(parameter.asType()).equals("Object");
      boolean takesNull = isOpen && aimed.size() > 1 && method.getKind() == ElementKind.METHOD;
      parameters.add(new Sources.Parameter(variable(body, slot), takesNull));
      slot += Type.getType(builder.descriptor(parameter.asType())).getSize();
    }
    IntSummaryStatistics lines =
        Stream.of(body.instructions.toArray())
            .filter(LineNumberNode.class::isInstance)
            .mapToInt(it -> ((LineNumberNode) it).line)
            .summaryStatistics();
    int first = lines.getCount() == 0 ? 1 : lines.getMin();
    return new Sources.Declaration(
        Classes.sourceOf(type), first, Math.max(first, lines.getMax()), parameters, null);
  }

  private static String variable(MethodNode body, int slot) {
    return Stream.ofNullable(body.localVariables)
        .flatMap(List::stream)
        .filter(it -> it.index == slot)
        .map(it -> it.name)
        .findFirst()
        .orElse("");
  }

  private void read(ClassLoader loader, String name) throws IOException {
    if (name == null || name.equals("java/lang/Object") || code.containsKey(name)) {
      return;
    }
    try (InputStream in = loader.getResourceAsStream(name + ".class")) {
      if (in == null) {
        return;
      }
      code.put(name, in.readAllBytes());
    }
    ClassNode node = Classes.parse(code.get(name));
    List<String> related = new ArrayList<>(node.interfaces);
    related.add(node.superName);
    node.innerClasses.stream()
        .map(it -> it.name)
        .filter(it -> it.startsWith(name + "$"))
        .forEach(related::add);
    for (String other : related) {
      read(loader, other);
    }
  }
}
