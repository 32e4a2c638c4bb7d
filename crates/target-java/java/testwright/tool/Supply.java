package testwright.tool;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import testwright.runtime.Kind;

/** Offers the helpers that make a value which some function takes. */
final class Supply {
  /** What a parameter for any object gets. */
  private static final String PLAIN_VALUES =
      "String int long double boolean char float short byte List<String> Map<String,String> int[]"
          + " String[] BigDecimal";

  private static final String COMMON_CLASSES =
      "String Integer Boolean Double Object List Map int int[] DayOfWeek";

  /** What a class is given that reads its own type argument. */
  private static final String CAPTURED_TYPES =
      "String List<String> Map<String,Integer> Set<?> List<String>[] int[] ArrayList<Integer>"
          + " Comparable<String>";

  private static final int MOST_CLASSES = 64;

  /** The classes of libraries for which makers are looked up. Each may need further ones. */
  private static final int MOST_FOREIGN_CLASSES = 40;

  private static final int LONGEST_LIST = 3;

  private final Builder builder;
  private final Collaborators collaborators;
  private final Recipes recipes;
  private final Containers containers;
  private final Lambdas lambdas;
  private final SpringClients clients;
  private final Set<Element> foreign = new LinkedHashSet<>();

  Supply(Builder builder, Collaborators collaborators) {
    this.builder = builder;
    this.collaborators = collaborators;
    recipes = new Recipes(builder);
    containers = new Containers(builder);
    lambdas = new Lambdas(builder);
    clients = new SpringClients(builder);
  }

  /** The holes of a call with so many arguments. */
  static String holes(int count) {
    return IntStream.range(0, count).mapToObj(at -> "$" + at).collect(Collectors.joining(", "));
  }

  /** Offers a helper for each of a few lengths. */
  static void offerListings(
      Builder builder, int least, String start, String end, TypeMirror value, TypeMirror element) {
    for (int count = least; count <= LONGEST_LIST; count++) {
      Catalog.Function listing = builder.helper(start + holes(count) + end, value);
      for (int at = 0; at < count; at++) {
        builder.addParam(listing, "", element);
      }
      listing.label = value instanceof ArrayType ? "array" : "list";
      builder.add(listing);
    }
  }

  void offer(Catalog.Type type) {
    if (type.isLiteral) {
      return;
    }
    if (type.mirror instanceof ArrayType array) {
      String start = "new " + builder.names.spell(builder.types.erasure(array)) + " {";
      offerListings(builder, 0, start, "}", array, array.getComponentType());
    } else if (type.kind == Kind.PLAIN) {
      offerConversions(type);
    } else if (type.mirror instanceof DeclaredType declared
        && !clients.offer(declared)
        && !builder.upstreams.offerClient(declared)
        && !collaborators.offer(declared)) {
      offerForClass(declared);
    }
  }

  private void offerForClass(DeclaredType type) {
    TypeElement element = (TypeElement) type.asElement();
    lambdas.offer(type);
    Sockets.offer(builder, type);
    if (builder.own.contains(element)) {
      builder.members.expand(builder.generics.withoutWildcards(type), false);
      offerCaptures(type);
    } else if (TypeTable.standardName(type).equals("Class")) {
      offerClasses(type);
    } else if (element.toString().matches("(javax?|jdk|sun|org\\.w3c|org\\.xml)\\..*")) {
      // The JDK's other constructors open sockets, start threads or ask the machine.
      if (!recipes.offerMakers(type) & !containers.offer(type)) {
        builder.members.offerConstants(element, false);
      }
    } else if (foreign.size() < MOST_FOREIGN_CLASSES || foreign.contains(element)) {
      foreign.add(element);
      Map<Element, TypeMirror> plainest = new HashMap<>();
      boolean isRaw =
          type.getTypeArguments().isEmpty()
              && builder.generics.choose(element.getTypeParameters(), plainest);
      builder.members.offerMakers(
          isRaw
              ? (DeclaredType) builder.generics.put(element.asType(), plainest)
              : builder.generics.withoutWildcards(type));
    }
  }

  private void offerConversions(Catalog.Type plain) {
    Stream<TypeMirror> enums =
        builder.own.stream()
            .map(Element::asType)
            .filter(this::isPublic)
            .filter(it -> builder.table.argumentsAs(it, "Enum") != null);
    // Code for any text often has a shortcut for strings. A builder equals nothing but itself.
    boolean isText = TypeTable.standardName(plain.mirror).equals("CharSequence");
    Stream.of(
            parseAll(isText ? "String StringBuilder" : PLAIN_VALUES),
            enums.limit(1),
            builder.proxies.types.stream())
        .flatMap(it -> it)
        .filter(source -> builder.types.isAssignable(source, plain.mirror))
        .forEach(
            source -> {
              Catalog.Function conversion = builder.helper("$0", plain.mirror, "value", source);
              conversion.form = Catalog.Form.Conversion;
              builder.add(conversion);
            });
  }

  /** The usual classes, those that the code names, and a few of its own. */
  private void offerClasses(DeclaredType wanted) {
    List<TypeMirror> classes = new ArrayList<>(parseAll(COMMON_CLASSES).toList());
    for (AbstractInsnNode step :
        steps(builder.module.classes.all().stream().filter(builder.module::isOwn)).toList()) {
      if (step instanceof LdcInsnNode loaded
          && loaded.cst instanceof Type named
          && named.getSort() == Type.OBJECT) {
        Stream.ofNullable(builder.find(named.getInternalName()))
            .forEach(it -> classes.add(it.asType()));
      }
    }
    classes.sort(
        java.util.Comparator.comparing(
            it -> it instanceof DeclaredType && TypeTable.standardName(it).isEmpty()));
    builder.own.forEach(type -> classes.add(type.asType()));
    classes.addAll(Generics.parts(builder.generics.withoutWildcards(wanted)));
    Map<String, TypeMirror> fitting = new java.util.LinkedHashMap<>();
    for (TypeMirror candidate : classes) {
      TypeMirror raw = builder.types.erasure(candidate);
      TypeMirror boxed = raw.getKind().isPrimitive() ? builder.table.parse("Integer") : raw;
      if (fitting.size() < MOST_CLASSES
          && isPublic(raw)
          && builder.types.isSubtype(builder.table.standard("Class", boxed), wanted)) {
        fitting.put(builder.names.spell(raw), raw);
      }
    }
    fitting.keySet().forEach(name -> offerConstant(name + ".class", name, wanted));
  }

  /** For a class that learns its type argument from the subclass that its user writes. */
  private void offerCaptures(DeclaredType wanted) {
    TypeElement element = (TypeElement) wanted.asElement();
    Classes classes = builder.module.classes;
    Stream<ClassNode> family =
        classes.ancestors(builder.binaryName(wanted).replace('.', '/')).stream()
            .map(classes::find)
            .flatMap(Stream::ofNullable);
    if (element.getTypeParameters().size() != 1
        || steps(family)
            .noneMatch(
                it ->
                    it instanceof MethodInsnNode call
                        && call.name.equals("getGenericSuperclass"))) {
      return;
    }
    for (TypeMirror argument : parseAll(CAPTURED_TYPES).toList()) {
      Map<Element, TypeMirror> binding =
          new HashMap<>(Map.of(element.getTypeParameters().get(0), argument));
      TypeMirror made = builder.generics.put(element.asType(), binding);
      if (builder.types.isSubtype(made, wanted)) {
        offerConstant(
            "new " + builder.names.spell(made) + "() {}", builder.names.spell(argument), wanted);
      }
    }
  }

  private void offerConstant(String template, String label, TypeMirror value) {
    Catalog.Function constant = builder.helper(template, value);
    constant.form = Catalog.Form.Constant;
    constant.label = label;
    builder.add(constant);
  }

  private boolean isPublic(TypeMirror type) {
    return builder.names.scope(type) == Names.ANYWHERE;
  }

  private Stream<TypeMirror> parseAll(String names) {
    return Stream.of(names.split(" ")).map(builder.table::parse);
  }

  private static Stream<AbstractInsnNode> steps(Stream<ClassNode> types) {
    return types
        .flatMap(type -> type.methods.stream())
        .flatMap(method -> Stream.of(method.instructions.toArray()));
  }
}
