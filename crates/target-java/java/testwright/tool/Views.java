package testwright.tool;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import testwright.runtime.Kind;

/** Offers the helpers that show a value which some function gives, or take a part out of it. */
final class Views {
  /** Beyond so many, the methods of the JDK's types would crowd out the subject's own. */
  private static final int MOST_DISPATCHERS = 400;

  private static final String DRAIN =
      """
      private static <T> List<T> toList(Iterator<? extends T> iterator) {
      \tList<T> items = new ArrayList<>();
      \twhile (iterator.hasNext()) {
      \t\titems.add(iterator.next());
      \t}
      \treturn items;
      }\
      """;

  private final Builder builder;
  private final Recipes recipes;

  /**
   * A class of the JDK, a name and a number of parameters, for each method of a hidden subclass.
   */
  private final Set<String> implemented = new HashSet<>();

  /** The helpers that take a part out of a value and leave that as it is. */
  private final List<Catalog.Function> parts = new ArrayList<>();

  private int dispatchers;

  Views(Builder builder) {
    this.builder = builder;
    recipes = new Recipes(builder);
    for (ClassNode type : builder.module.classes.all()) {
      TypeElement element = type.name.matches(".*\\$\\d.*") ? null : builder.find(type.name);
      if (builder.module.fileOf(type) != null
          && (element == null || builder.names.scope(element) != Names.ANYWHERE)) {
        noteImplemented(type);
      }
    }
  }

  /** Whether its text says what it is, and not where it lies in memory. */
  static boolean hasOwnText(Builder builder, TypeMirror type) {
    if (!(type instanceof DeclaredType declared)) {
      return type.getKind().isPrimitive();
    }
    for (String container : List.of("Collection", "Map", "Optional")) {
      List<TypeMirror> parts =
          TypeTable.standardName(type).isEmpty()
              ? null
              : builder.table.argumentsAs(type, container);
      if (parts != null) {
        return parts.stream().allMatch(part -> hasOwnText(builder, builder.generics.upper(part)));
      }
    }
    return TypeTable.standardName(type).matches("Object|Entry")
        || builder
            .ancestors(declared)
            .filter(ancestor -> !TypeTable.standardName(ancestor).equals("Object"))
            .flatMap(
                ancestor ->
                    ElementFilter.methodsIn(ancestor.asElement().getEnclosedElements()).stream())
            .anyMatch(method -> method.toString().equals("toString()"));
  }

  void offer(Catalog.Type type) {
    if (type.mirror instanceof ArrayType array && !type.isLiteral) {
      part("$0[0]", array.getComponentType(), array);
      if (hasOwnText(builder, array.getComponentType())) {
        look(
            "Arrays.toString($0)", builder.texts.kindOf(array.getComponentType()), "String", array);
      }
    } else if (type.mirror instanceof DeclaredType declared
        && !type.isLiteral
        && type.name.equals(builder.names.spell(declared))) {
      builder.members.expand(declared, false);
      if (!recipes.offerLooks(declared) && !builder.proxies.offerCalls(declared)) {
        offerForClass(type, declared);
      }
    }
  }

  /** A collection of objects that no text shows is shown by the getters of its first. */
  void offerThroughParts() {
    Map<Integer, List<Catalog.Function>> getters =
        builder.catalog.functions.stream()
            .filter(it -> "Getter".equals(it.observer) && it.item != null && it.cost == 1)
            .collect(Collectors.groupingBy(it -> it.params.get(0).ty));
    for (Catalog.Function part : parts) {
      TypeMirror element = builder.table.get(part.value).mirror;
      if (hasOwnText(builder, element) && builder.texts.kindOf(element).equals("Text")) {
        continue;
      }
      for (Catalog.Function getter : getters.getOrDefault(part.value, List.of())) {
        String template = getter.template.replace("$0", part.template);
        Catalog.Function look =
            builder.helper(
                template,
                builder.table.get(getter.value).mirror,
                "self",
                part.params.get(0).mirror);
        look.scope = Names.within(look.scope, getter.scope);
        look.form = Catalog.Form.Call;
        look.label = getter.label;
        look.observer = getter.observer;
        look.checked = getter.checked;
        builder.add(look);
      }
    }
  }

  private void offerForClass(Catalog.Type described, DeclaredType type) {
    boolean isOwn = builder.own.contains(type.asElement());
    boolean isWhole = isWhole(described);
    if (builder.table.argumentsAs(type, "Throwable") != null) {
      look("$0.getMessage()", "Text", "String", type);
    } else if (type.asElement().toString().equals("org.springframework.http.ResponseEntity")) {
      look("$0.getStatusCode().value()", "Getter", "int", type);
      ElementFilter.methodsIn(builder.elements.getAllMembers((TypeElement) type.asElement()))
          .stream()
          .filter(method -> method.toString().equals("getBody()"))
          .forEach(method -> builder.members.calls().offer(type, method, null));
    } else if (!isWhole && hasOwnText(builder, type) && (!isOwn || inheritsText(type))) {
      look("$0.toString()", builder.texts.kindOf(type), "String", type);
    }
    offerElements(described, type, isWhole);
    if (!TypeTable.standardName(type).isEmpty()) {
      offerDispatchers(type);
    }
  }

  private void offerElements(Catalog.Type described, DeclaredType type, boolean isWhole) {
    String[][] ways = {
      {"Optional", "$0.get()", null},
      {"List", "$0.get(0)", null},
      {"Collection", "$0.iterator().next()", "new ArrayList<>($0)"},
      {"Iterable", "$0.iterator().next()", "toList($0.iterator())"},
      {"Iterator", "$0.next()", "toList($0)"},
      {"Stream", "$0.findFirst().get()", "$0.collect(Collectors.toList())"}
    };
    for (String[] way : ways) {
      List<TypeMirror> arguments = builder.table.argumentsAs(type, way[0]);
      TypeMirror element = arguments == null ? null : builder.generics.upper(arguments.get(0));
      if (element == null
          || Names.NOWHERE.equals(builder.names.scope(element))
          || builder.types.isSameType(element, type)) {
        continue;
      }
      if (!isWhole(builder.table.of(element)) && !TypeTable.isPlain(element)) {
        part(way[1], element, type);
      }
      if (way[2] != null && !isWhole && described.kind != Kind.SET) {
        drain(way[2], element, type);
      }
      return;
    }
    if (TypeTable.standardName(type).equals("Entry")) {
      ElementFilter.methodsIn(type.asElement().getEnclosedElements()).stream()
          .filter(method -> method.getSimpleName().toString().startsWith("get"))
          .forEach(method -> builder.members.calls().offer(type, method, null));
    }
  }

  private void drain(String template, TypeMirror element, DeclaredType type) {
    Catalog.Function items =
        builder.helper(
            builder.names.adapt(template), builder.table.standard("List", element), "self", type);
    builder.catalog.supports.put("toList", builder.names.adapt(DRAIN));
    boolean showsText = !isWhole(builder.table.of(element)) && hasOwnText(builder, element);
    if (showsText) {
      items.template += ".toString()";
      items.value = builder.table.enter(builder.table.parse("String"));
    }
    items.form = Catalog.Form.Call;
    items.label = "items";
    items.observer =
        showsText && !builder.texts.kindOf(element).equals("Text") ? "DebugText" : "Drain";
    builder.add(items);
  }

  /**
   * The methods that a class without a public name overrides, through which alone it can be run.
   */
  private void offerDispatchers(DeclaredType type) {
    TypeElement element = (TypeElement) type.asElement();
    for (ExecutableElement method :
        ElementFilter.methodsIn(builder.elements.getAllMembers(element))) {
      String key = element + " " + method.getSimpleName() + method.getParameters().size();
      boolean isOfObject =
          TypeTable.standardName(method.getEnclosingElement().asType()).equals("Object");
      if (implemented.contains(key)
          && !isOfObject
          && !Members.isStatic(method)
          && dispatchers < MOST_DISPATCHERS) {
        for (Catalog.Function function : builder.members.calls().offer(type, method, null)) {
          function.dispatches = true;
          function.role = null;
          dispatchers++;
        }
      }
    }
  }

  private void noteImplemented(ClassNode type) {
    builder.module.classes.ancestors(type.name).stream()
        .filter(name -> name.startsWith("java/") && !name.equals("java/lang/Object"))
        .map(builder::find)
        .flatMap(Stream::ofNullable)
        .flatMap(parent -> builder.ancestors((DeclaredType) parent.asType()))
        .forEach(
            ancestor ->
                type.methods.stream()
                    .filter(method -> (method.access & Opcodes.ACC_PUBLIC) != 0)
                    .map(method -> method.name + Type.getArgumentTypes(method.desc).length)
                    .forEach(method -> implemented.add(ancestor.asElement() + " " + method)));
  }

  /** Whether no class under test gives it the text that it has. */
  private boolean inheritsText(DeclaredType type) {
    return builder
        .module
        .classes
        .callees(
            builder.binaryName(type).replace('.', '/'), "toString", "()Ljava/lang/String;", false)
        .isEmpty();
  }

  /** Whether a recorded value shows all of it. */
  private boolean isWhole(Catalog.Type type) {
    return switch (type.kind) {
      case OPAQUE, PLAIN -> false;
      case ARRAY, LIST, SET, OPTIONAL -> isWhole(builder.table.get(type.element));
      case MAP -> isWhole(builder.table.get(type.key)) && isWhole(builder.table.get(type.element));
      default -> true;
    };
  }

  private void look(String template, String observer, String value, TypeMirror type) {
    Catalog.Function look =
        builder.helper(builder.names.adapt(template), builder.table.parse(value), "self", type);
    look.form = Catalog.Form.Call;
    look.label = template.replaceAll(".*\\.(\\w+)\\(.*", "$1");
    look.observer = observer;
    builder.add(look);
  }

  private void part(String template, TypeMirror value, TypeMirror whole) {
    Catalog.Function part = builder.helper(template, value, "self", whole);
    part.form = Catalog.Form.Call;
    part.label = "first";
    part.isNullable = true;
    if (builder.add(part) && !template.matches(".*(0\\.next|findFirst).*")) {
      parts.add(part);
    }
  }
}
