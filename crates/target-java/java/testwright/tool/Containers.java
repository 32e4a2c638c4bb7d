package testwright.tool;

import java.util.List;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;

/** Offers the helpers that make the JDK's collections, streams and optional values. */
final class Containers {
  /**
   * What is made of a list, for the first of these classes that fits. None of them orders its
   * elements in another way from one JVM to the next, as {@code Set.of} does.
   */
  private static final List<List<String>> OF_A_LIST =
      List.of(
          List.of("ArrayList", "new ArrayList<>($0)"),
          List.of("LinkedHashSet", "new LinkedHashSet<>($0)"),
          List.of("TreeSet", "new TreeSet<>($0)"),
          List.of("LinkedList", "new LinkedList<>($0)"),
          List.of("ArrayDeque", "new ArrayDeque<>($0)"),
          List.of("LinkedBlockingQueue", "new LinkedBlockingQueue<>($0)"),
          List.of("Iterator", "$0.iterator()"),
          List.of("ListIterator", "$0.listIterator()"),
          List.of("Spliterator", "$0.spliterator()"),
          List.of("Enumeration", "Collections.enumeration($0)"),
          List.of("Stream", "$0.stream()"));

  private static final List<String> MAPS = List.of("LinkedHashMap", "TreeMap", "ConcurrentHashMap");

  private final Builder builder;

  Containers(Builder builder) {
    this.builder = builder;
  }

  /** Says whether the type is one of them. */
  boolean offer(DeclaredType wanted) {
    List<? extends TypeMirror> arguments =
        builder.generics.withoutWildcards(wanted).getTypeArguments();
    int count =
        ((javax.lang.model.element.TypeElement) wanted.asElement()).getTypeParameters().size();
    TypeMirror first = arguments.isEmpty() ? builder.table.parse("String") : plainest(wanted, 0);
    if (count == 1) {
      return offerOptional(wanted, first) | offerList(wanted, first) | offerFromList(wanted, first);
    }
    return count == 2
        && offerMaps(wanted, first, arguments.isEmpty() ? first : plainest(wanted, 1));
  }

  /** A text, where any object will do. */
  private TypeMirror plainest(DeclaredType wanted, int at) {
    TypeMirror own = builder.generics.withoutWildcards(wanted).getTypeArguments().get(at);
    TypeMirror text = builder.table.parse("String");
    TypeMirror allowed = builder.generics.upper(wanted.getTypeArguments().get(at));
    boolean isOpen = wanted.getTypeArguments().get(at) != own;
    return isOpen && TypeTable.isPlain(own) && builder.types.isSubtype(text, allowed) ? text : own;
  }

  private boolean offerOptional(DeclaredType wanted, TypeMirror element) {
    DeclaredType optional = builder.table.standard("Optional", element);
    if (!fits(optional, wanted)) {
      return false;
    }
    add("Optional.#empty()", optional);
    add("Optional.#of($0)", optional, "value", element);
    return true;
  }

  private boolean offerList(DeclaredType wanted, TypeMirror element) {
    DeclaredType list = builder.table.standard("List", element);
    if (!fits(list, wanted)) {
      return false;
    }
    if (builder.table.of(element).isLiteral
        && !(element instanceof javax.lang.model.type.ArrayType)) {
      Catalog.Function listing =
          generic("Arrays.#asList($0)", list, "", builder.types.getArrayType(element));
      listing.params.get(0).spreads = true;
      listing.whenEmpty = builder.names.adapt("Collections.emptyList()");
      builder.add(listing);
    } else {
      add("Collections.#emptyList()", list);
      for (int count = 1; count <= 3; count++) {
        Catalog.Function listing = generic("Arrays.#asList(" + Supply.holes(count) + ")", list);
        while (listing.params.size() < count) {
          builder.addParam(listing, "", element);
        }
        // A list of one kind of subclass is no list of their parent.
        listing.infers = TypeTable.standardName(element).equals("List");
        builder.add(listing);
      }
    }
    return true;
  }

  private boolean offerFromList(DeclaredType wanted, TypeMirror element) {
    for (List<String> recipe : OF_A_LIST) {
      DeclaredType made = builder.table.standard(recipe.get(0), element);
      if (fits(made, wanted)) {
        Catalog.Function function =
            generic(recipe.get(1), made, "elements", builder.table.standard("List", element));
        function.form = Catalog.Form.Call;
        return builder.add(function);
      }
    }
    return false;
  }

  private boolean offerMaps(DeclaredType wanted, TypeMirror key, TypeMirror value) {
    DeclaredType map = builder.table.standard("Map", key, value);
    DeclaredType entry =
        builder.types.getDeclaredType(
            builder.elements.getTypeElement("java.util.Map.Entry"), key, value);
    if (fits(entry, wanted)) {
      return add("new AbstractMap.SimpleEntry<>($0, $1)", entry, "key", key, "value", value);
    }
    if (fits(map, wanted)) {
      add("Collections.#singletonMap($0, $1)", map, "key", key, "value", value);
    }
    for (String name : MAPS) {
      DeclaredType made = builder.table.standard(name, key, value);
      if (fits(made, wanted)) {
        Catalog.Function put =
            builder.helper(
                "$0.put($1, $2)",
                builder.table.parse("void"),
                "self",
                made,
                "key",
                key,
                "value",
                value);
        put.form = Catalog.Form.Call;
        put.label = "put";
        put.params.get(0).changes = true;
        return add("new " + name + "<>()", made) & builder.add(put);
      }
    }
    return false;
  }

  private boolean fits(TypeMirror made, TypeMirror wanted) {
    return builder.types.isSubtype(made, wanted);
  }

  private boolean add(String template, DeclaredType value, Object... parameters) {
    return builder.add(generic(template, value, parameters));
  }

  /** The type arguments of the value belong in the diamond, or where the template has {@code #}. */
  private Catalog.Function generic(String template, DeclaredType value, Object... parameters) {
    String source = builder.names.adapt(template);
    Catalog.Function function = builder.helper(source.replace("#", ""), value, parameters);
    if (function.value >= 0 && template.matches(".*(#|<>).*")) {
      String witness = builder.names.arguments(value.getTypeArguments());
      function.exact = source.replace("<>", "#").replace("#", witness);
      function.infers = parameters.length > 0;
    }
    function.label = TypeTable.standardName(value);
    return function;
  }
}
