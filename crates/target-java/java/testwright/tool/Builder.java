package testwright.tool;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Elements;
import javax.lang.model.util.Types;
import javax.tools.DiagnosticCollector;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import testwright.runtime.Kind;

/**
 * Makes the catalog. javac reads the class files as it would for a test, so it decides what is a
 * subtype and what the release has.
 *
 * <p>Each function that is added may take a type that nothing makes yet, or give one that nothing
 * shows yet. Those wait in a queue, which ends since generic types are cut off at some depth.
 */
final class Builder {
  private static final int DEEPEST_TYPE = 3;

  /** The exceptions that a test can always name. The first catches all. */
  private static final String COMMON_ERRORS =
      "Throwable Exception RuntimeException IOException IllegalArgumentException "
          + "IllegalStateException NullPointerException ArithmeticException NoSuchElementException "
          + "IndexOutOfBoundsException NumberFormatException UnsupportedOperationException "
          + "ClassCastException EOFException FileNotFoundException NoSuchFileException";

  /** The printer spells literals with these. */
  private static final String PRINTED_CLASSES =
      "Arrays BiConsumer Collections Consumer HashSet List Map Optional Set StandardCharsets";

  final Catalog catalog = new Catalog();
  final Module module;
  final Elements elements;
  final Types types;
  final Names names;
  final Generics generics;
  final TypeTable table;
  final Callers callers;
  final Texts texts;

  /** The classes under test, nested ones included. */
  final Set<TypeElement> own = new LinkedHashSet<>();

  final Members members;
  final Proxies proxies;
  final Upstreams upstreams;

  private final Set<String> keys = new HashSet<>();
  private final Set<String> errors = new HashSet<>();
  private final Set<Integer> wanted = new LinkedHashSet<>();
  private final Set<Integer> given = new HashSet<>();
  private final Deque<Runnable> waiting = new ArrayDeque<>();
  private final Beans beans;
  private final Mocks mocks;
  private final Collaborators collaborators;
  private final Supply supply;
  private final Views views;

  Builder(Module module) {
    this.module = module;
    List<String> options =
        List.of(
            "-classpath",
            module.withTestClasses(module.classPath()),
            "--release",
            "" + module.layout.release());
    JavacTask task = Compiler.task(options, List.of(), new DiagnosticCollector<>());
    elements = task.getElements();
    types = task.getTypes();
    List<TypeElement> outermost = new ArrayList<>();
    for (ClassNode node : module.classes.all()) {
      TypeElement type = module.isOwn(node) && !node.name.contains("$") ? find(node.name) : null;
      outermost.addAll(Stream.ofNullable(type).toList());
      if (type != null && module.fileOf(node) != null) {
        enterOwn(type);
        catalog.packages.put(
            module.fileOf(node), elements.getPackageOf(type).getQualifiedName() + "");
      }
    }
    List<TypeElement> aimed = module.borrowed.aimed.stream().map(this::find).toList();
    if (!own.containsAll(aimed)) {
      own.clear();
      own.addAll(aimed);
    }
    names = new Names(elements, outermost, catalog.imports);
    Function<String, TypeMirror> standard = name -> names.standard(name).asType();
    generics =
        new Generics(
            types,
            standard.apply("Object"),
            Stream.of("String", "Integer").map(standard).toList(),
            Stream.concat(own.stream().map(Element::asType), Stream.of(standard.apply("DayOfWeek")))
                .filter(type -> names.scope(type) == Names.ANYWHERE)
                .toList());
    table = new TypeTable(this);
    Stream.of(COMMON_ERRORS.split(" ")).map(names::standard).forEach(this::enterError);
    callers = new Callers(module.classes);
    texts = new Texts(this);
    members = new Members(this);
    proxies = new Proxies(this);
    upstreams = new Upstreams(this);
    beans = new Beans(this);
    mocks = new Mocks(this, beans);
    collaborators = new Collaborators(this, beans, mocks);
    supply = new Supply(this, collaborators);
    views = new Views(this);
  }

  Catalog build() throws IOException {
    own.forEach(members::declare);
    own.forEach(members::start);
    CommandLines.offer(this);
    SpringMvc.offer(this, beans, mocks);
    own.forEach(collaborators::offerInjections);
    OwnHelpers.offer(this);
    drain();
    Stubs stubs = new Stubs(this);
    for (int round = 0; round < 2; round++) {
      List.copyOf(wanted).stream().map(table::get).filter(this::lacksMaker).forEach(stubs::offer);
      drain();
    }
    views.offerThroughParts();
    members.offerContracts();
    link();
    members.explainGaps();
    catalog.dictionaries.addAll(module.sources.dictionaries);
    Sources.parse(
        module.layout.testSources().stream().collect(Collectors.toMap(it -> it, it -> it)),
        (file, unit, trees) -> catalog.dictionaries.add(Dictionary.of(unit, trees, true)));
    gatherPatterns();
    for (String name : PRINTED_CLASSES.split(" ")) {
      catalog.standard.put(name, names.adapt(name));
    }
    return catalog;
  }

  /** By its name in bytecode. Null if javac cannot see it. */
  TypeElement find(String internalName) {
    return elements.getTypeElement(internalName.replace('/', '.').replace('$', '.'));
  }

  /** Whether the class is under test although the module has no source of it. */
  boolean isBorrowed(Element type) {
    ClassNode node = module.classes.find(binaryName(type.asType()).replace('.', '/'));
    return own.contains(type) && node != null && !module.isOwn(node);
  }

  /** As {@code Class.forName} takes it. */
  String binaryName(TypeMirror type) {
    boolean isClass = type instanceof DeclaredType;
    String descriptor = descriptor(type).replace('/', '.');
    return isClass ? descriptor.substring(1, descriptor.length() - 1) : descriptor;
  }

  String descriptor(TypeMirror type) {
    return switch (type.getKind()) {
      case ARRAY -> "[" + descriptor(((ArrayType) type).getComponentType());
      case TYPEVAR, INTERSECTION -> descriptor(types.erasure(type));
      case DECLARED, ERROR -> {
        TypeElement element = (TypeElement) ((DeclaredType) type).asElement();
        yield "L" + elements.getBinaryName(element).toString().replace('.', '/') + ";";
      }
      case BOOLEAN -> "Z";
      case LONG -> "J";
      default -> type.getKind().name().substring(0, 1);
    };
  }

  /** One that is not entered yet. The names of the parameters go with their types, in turn. */
  Catalog.Function helper(String template, TypeMirror value, Object... parameters) {
    Catalog.Function function = new Catalog.Function();
    function.template = template;
    function.form = Catalog.Form.Pure;
    function.scope = names.scope(value);
    function.value = isFit(value) ? table.enter(value) : -1;
    for (int at = 0; at < parameters.length; at += 2) {
      addParam(function, (String) parameters[at], (TypeMirror) parameters[at + 1]);
    }
    return function;
  }

  Catalog.Param addParam(Catalog.Function function, String name, TypeMirror type) {
    Catalog.Param param = new Catalog.Param();
    param.name = name;
    param.mirror = type;
    param.ty = isFit(type) ? table.enter(type) : -1;
    param.declared = isFit(type) ? names.spell(type) : "";
    function.scope = Names.within(function.scope, names.scope(type));
    function.params.add(param);
    return param;
  }

  /** A receiver that it changes, of a type that only a test has. */
  Catalog.Param addSelf(Catalog.Function function, int type) {
    Catalog.Param param = new Catalog.Param();
    param.name = "self";
    param.ty = type;
    param.declared = table.get(type).name;
    param.changes = true;
    function.params.add(param);
    return param;
  }

  /** Enters it, unless no test could spell it or there is one like it. Says whether it is there. */
  boolean add(Catalog.Function function) {
    boolean isSpelled = function.value >= 0 && function.params.stream().allMatch(it -> it.ty >= 0);
    boolean isInSight =
        function.scope == Names.ANYWHERE || catalog.packages.containsValue(function.scope);
    if (!isSpelled || !isInSight) {
      return false;
    }
    String key =
        function.template + function.params.stream().map(it -> it.ty + it.declared).toList();
    if (keys.add(key + function.value)) {
      catalog.functions.add(function);
      function.params.forEach(param -> want(param.ty));
      if (given.add(function.value)) {
        waiting.add(() -> views.offer(table.get(function.value)));
      }
    }
    return true;
  }

  /** Takes back the calls of items that have a better way in. Later functions move up. */
  void withdraw(List<Integer> items) {
    catalog.functions.removeIf(
        it -> it.item != null && it.thunk == null && items.contains(it.item));
  }

  /** Gives its name in bytecode, by which the runtime knows it. */
  String enterError(TypeElement type) {
    String name = elements.getBinaryName(type).toString();
    if (names.scope(type) == Names.ANYWHERE && errors.add(name)) {
      catalog.errors.add(new Catalog.Constant(names.spell(type), name));
    }
    return name;
  }

  /** Whether nothing gives one without being given one. */
  boolean lacksMaker(Catalog.Type type) {
    return !type.isLiteral
        && catalog.functions.stream()
            .filter(function -> fits(table.get(function.value), type))
            .allMatch(it -> it.params.stream().anyMatch(param -> fits(table.get(param.ty), type)));
  }

  private boolean fits(Catalog.Type given, Catalog.Type type) {
    return given == type
        || given.mirror == null && given.supertypes.stream().anyMatch(it -> table.get(it) == type)
        || type.kind != Kind.PLAIN
            && type.mirror != null
            && given.mirror instanceof DeclaredType
            && types.isSubtype(given.mirror, type.mirror);
  }

  private boolean isFit(TypeMirror type) {
    return !Names.NOWHERE.equals(names.scope(type)) && Generics.depth(type) <= DEEPEST_TYPE;
  }

  private void want(int type) {
    if (wanted.add(type)) {
      waiting.add(() -> supply.offer(table.get(type)));
    }
  }

  private void drain() {
    while (!waiting.isEmpty()) {
      waiting.poll().run();
    }
  }

  private void enterOwn(TypeElement type) {
    own.add(type);
    ElementFilter.typesIn(type.getEnclosedElements()).forEach(this::enterOwn);
  }

  /** Plain types have no subtypes here, or every object would be offered for each of them. */
  private void link() {
    Map<Element, List<Integer>> byClass = new HashMap<>();
    for (int position : wanted) {
      Catalog.Type type = table.get(position);
      boolean isOurs = type.mirror != null && !type.name.equals(names.spell(type.mirror));
      if (type.mirror instanceof DeclaredType declared && type.kind != Kind.PLAIN && !isOurs) {
        byClass.computeIfAbsent(declared.asElement(), it -> new ArrayList<>()).add(position);
      }
    }
    for (Catalog.Type type : catalog.types) {
      if (type.mirror != null && type.mirror.getKind() == TypeKind.DECLARED) {
        ancestors((DeclaredType) type.mirror)
            .map(DeclaredType::asElement)
            .distinct()
            .flatMap(element -> byClass.getOrDefault(element, List.of()).stream())
            .filter(other -> table.get(other) != type && fits(type, table.get(other)))
            .forEach(type.supertypes::add);
      }
    }
    Overloads.markCasts(this);
  }

  /** With itself, and with repeats. */
  Stream<DeclaredType> ancestors(DeclaredType type) {
    return Stream.concat(Stream.of(type), generics.parents(type).flatMap(this::ancestors));
  }

  /** The regular expressions, in which the compiler has joined the constants. */
  private void gatherPatterns() {
    for (ClassNode type : module.classes.all()) {
      for (MethodNode method : module.isOwn(type) ? type.methods : List.<MethodNode>of()) {
        for (AbstractInsnNode step : method.instructions) {
          if (step instanceof MethodInsnNode call && call.name.matches("compile|matches")) {
            AbstractInsnNode last = call.getPrevious();
            if ((call.desc.contains("I)") ? last.getPrevious() : last) instanceof LdcInsnNode loaded
                && loaded.cst instanceof String pattern
                && Dictionary.isWhole(pattern)) {
              catalog.patterns.add(pattern);
            }
          }
        }
      }
    }
  }
}
