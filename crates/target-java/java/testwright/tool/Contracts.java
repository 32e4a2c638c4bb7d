package testwright.tool;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldNode;

/** Offers the helpers by which laws check what the JDK's interfaces demand of one type. */
final class Contracts {
  /** The words that the Javadoc of {@code Comparable} asks for, and their like. */
  private static final Pattern INCONSISTENT =
      Pattern.compile("(?i)(inconsistent|not[\\s*]+consistent)[\\s*]+with[^;]{0,30}equals");

  private static final String RESERIALIZE =
      """
      private static Object reserialize(Object value) throws IOException, ClassNotFoundException {
      \tByteArrayOutputStream bytes = new ByteArrayOutputStream();
      \ttry (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      \t\tout.writeObject(value);
      \t}
      \treturn new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
      }\
      """;

  /**
   * What a test has handed to a value need not be serializable. What the value declares must be.
   */
  private static final String RESERIALIZING =
      """
      try { return %s; } catch (java.io.NotSerializableException refusal) {
        if (!" %s ".contains(" " + refusal.getMessage() + " ")) throw new UnsupportedOperationException();
        throw refusal;
      }
      """;

  private static final String TELLS_OF_NEXT =
      """
      private static boolean tellsOfNext(Iterator<?> iterator) {
      \tfor (int count = 0; count < 100; count++) {
      \t\tboolean hasNext = iterator.hasNext();
      \t\tif (hasNext != iterator.hasNext()) {
      \t\t\treturn false;
      \t\t}
      \t\tif (!hasNext) {
      \t\t\tbreak;
      \t\t}
      \t\ttry {
      \t\t\titerator.next();
      \t\t} catch (NoSuchElementException early) {
      \t\t\treturn false;
      \t\t}
      \t}
      \treturn true;
      }\
      """;

  private static final String THROWS_AT_END =
      """
      private static boolean throwsAtItsEnd(Iterator<?> iterator) {
      \tfor (int count = 0; iterator.hasNext(); count++) {
      \t\tif (count == 100) {
      \t\t\treturn true;
      \t\t}
      \t\titerator.next();
      \t}
      \ttry {
      \t\titerator.next();
      \t\treturn false;
      \t} catch (RuntimeException thrown) {
      \t\treturn thrown instanceof NoSuchElementException;
      \t}
      }\
      """;

  private static final String COUNTS_ITEMS =
      """
      private static boolean countsItsItems(Collection<?> collection) {
      \tint count = 0;
      \tfor (Iterator<?> items = collection.iterator(); items.hasNext(); items.next()) {
      \t\tif (++count > 100) {
      \t\t\treturn collection.size() > 100;
      \t\t}
      \t}
      \treturn count == collection.size();
      }\
      """;

  private final Builder builder;
  private final DeclaredType type;
  private final Map<String, Integer> items;

  /** The items are those of its class that a test can call, by name and parameters. */
  Contracts(Builder builder, DeclaredType type, Map<String, Integer> items) {
    this.builder = builder;
    this.type = type;
    this.items = items;
  }

  /** Whether the class of this {@code compareTo} says so, or cannot be asked. */
  static boolean mayTieUnequal(Builder builder, Sources.Declaration order) {
    if (order == null || order.doc() == null) {
      return true;
    }
    try {
      byte[] text = Files.readAllBytes(Path.of(builder.module.layout.sources().get(order.file())));
      return INCONSISTENT.matcher(new String(text, StandardCharsets.UTF_8)).find();
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }

  void offer() {
    if (builder.table.of(type).isLiteral || items.isEmpty()) {
      return;
    }
    TypeMirror truth = builder.table.parse("boolean");
    Integer equality = items.get("equals(java.lang.Object)");
    add(check("UnequalToStrangers", equality, "!$0.equals(null)", truth));
    add(check("UnequalToStrangers", equality, "!$0.equals(new Object())", truth));
    if (equality != null && !items.containsKey("hashCode()")) {
      String template = "$0.hashCode() == $1.hashCode()";
      Catalog.Function sameHash = builder.helper(template, truth, "self", type, "other", type);
      sameHash.role = "SameHash";
      sameHash.label = "hashCode";
      sameHash.form = Catalog.Form.Call;
      builder.add(sameHash);
    }
    String cast = "(" + builder.names.spell(type) + ") ";
    Catalog.Function copy = check("Copy", items.get("clone()"), cast + "$0.clone()", type);
    copy.checked.add("Exception");
    add(is("Cloneable") ? copy : null);
    offerIterators(truth);
    if (is("Serializable") && !is("Throwable")) {
      offerSerialization(cast + "reserialize($0)");
    }
  }

  private void offerIterators(TypeMirror truth) {
    boolean isOne = is("Iterator");
    Integer item = items.get(isOne ? "next()" : "iterator()");
    if (item == null || !isOne && !is("Iterable")) {
      return;
    }
    support("tellsOfNext", TELLS_OF_NEXT);
    support("throwsAtItsEnd", THROWS_AT_END);
    String iterator = isOne ? "($0)" : "($0.iterator())";
    for (Catalog.Function function :
        Stream.of(
                check("TellsOfNext", item, "tellsOfNext" + iterator, truth),
                check("ThrowsAtEnd", item, "throwsAtItsEnd" + iterator, truth))
            .toList()) {
      function.params.get(0).changes = isOne;
      add(function);
    }
    if (is("Collection")) {
      support("countsItsItems", COUNTS_ITEMS);
      add(check("CountsItems", items.getOrDefault("size()", item), "countsItsItems($0)", truth));
    }
  }

  private void offerSerialization(String template) {
    Set<String> held = new TreeSet<>();
    gatherFields(builder.binaryName(type).replace('.', '/'), held);
    Catalog.Function function =
        check("Reserialize", items.values().iterator().next(), template, type);
    String names = held.stream().map(it -> it.replace('/', '.')).collect(Collectors.joining(" "));
    function.thunk = RESERIALIZING.formatted(template, names.replace("$", "\\u0024"));
    function.raises = true;
    function.checked.add("Exception");
    function.documented.add(builder.enterError(builder.names.standard("IOException")));
    builder.enterError(builder.names.standard("NotSerializableException"));
    support("reserialize", RESERIALIZE);
    add(function);
  }

  /** The classes that the serialized fields of this one declare, however indirectly. */
  private void gatherFields(String name, Set<String> held) {
    Classes classes = builder.module.classes;
    for (ClassNode node :
        classes.ancestors(name).stream().map(classes::find).flatMap(Stream::ofNullable).toList()) {
      for (FieldNode field : node.fields) {
        Type declared = Type.getType(field.desc.replace("[", ""));
        if ((field.access & (Opcodes.ACC_STATIC | Opcodes.ACC_TRANSIENT)) == 0
            && declared.getSort() == Type.OBJECT
            && held.add(declared.getInternalName())) {
          gatherFields(declared.getInternalName(), held);
        }
      }
    }
  }

  private Catalog.Function check(String role, Integer item, String template, TypeMirror value) {
    Catalog.Function function = builder.helper(template, value, "self", type);
    function.item = item;
    function.role = role;
    function.label = template.replaceFirst(".*?(\\w+)\\([^(]*(\\(.*)?", "$1");
    function.form = Catalog.Form.Call;
    function.isCheck = true;
    function.needsSupports = true;
    return function;
  }

  private void add(Catalog.Function check) {
    if (check != null && check.item != null) {
      builder.add(check);
    }
  }

  private void support(String name, String source) {
    builder.catalog.supports.put(name, builder.names.adapt(source));
  }

  private boolean is(String standard) {
    return builder.table.argumentsAs(type, standard) != null;
  }
}
