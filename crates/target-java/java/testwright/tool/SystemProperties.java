package testwright.tool;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import testwright.runtime.Kind;

/** Offers a call again with a value for a system property that it reads. */
final class SystemProperties {
  private static final Map<String, String> READERS =
      Map.of(
          "java/lang/System.getProperty", "String",
          "java/lang/Boolean.getBoolean", "boolean",
          "java/lang/Integer.getInteger", "int",
          "java/lang/Long.getLong", "int");

  /** Those of the machine and of the JDK, which no test should change. */
  private static final String FOREIGN =
      "(java|javax|jdk|sun|os|user|file|line|path|https?|socks\\w*)\\b.*";

  private static final int MOST_OF_A_CALL = 3;
  private static final int COST = 3;

  private static final String HELPER =
      """
      private static <T> T withProperty(String key, Object value, Callable<T> call) throws Exception {
      \tString before = System.setProperty(key, value.toString());
      \ttry {
      \t\treturn call.call();
      \t} finally {
      \t\tif (before == null) {
      \t\t\tSystem.clearProperty(key);
      \t\t} else {
      \t\t\tSystem.setProperty(key, before);
      \t\t}
      \t}
      }\
      """;

  private final Builder builder;

  /** For each key, whether one of some methods can lead to reading it. */
  private final Map<String, Predicate<List<Classes.Method>>> readers = new TreeMap<>();

  /** For each key, the type of a value whose text its reader understands. */
  private final Map<String, String> types = new TreeMap<>();

  SystemProperties(Builder builder) {
    this.builder = builder;
    builder.module.classes.all().stream()
        .flatMap(type -> type.methods.stream())
        .flatMap(method -> Stream.of(method.instructions.toArray()))
        .filter(step -> keyReadBy(step) != null && !keyReadBy(step).matches(FOREIGN))
        .forEach(step -> types.put(keyReadBy(step), READERS.get(name((MethodInsnNode) step))));
    for (String key : types.keySet()) {
      readers.put(key, builder.callers.leadingTo(it -> key.equals(keyReadBy(it)), false));
    }
  }

  /** The keys that one of these methods may read. */
  Stream<String> readBy(List<Classes.Method> bodies) {
    return readers.keySet().stream()
        .filter(it -> readers.get(it).test(bodies))
        .limit(MOST_OF_A_CALL);
  }

  /** The function is a fresh one, which becomes the same call under the property. */
  void offer(Catalog.Function function, String key) {
    if (function.value < 0
        || builder.table.get(function.value).kind == Kind.VOID
        || function.exact != null) {
      return;
    }
    builder.catalog.supports.put("withProperty", builder.names.adapt(HELPER));
    function.template =
        "withProperty(\"%s\", $%d, () -> %s)"
            .formatted(key, function.params.size(), function.template);
    function.params.forEach(param -> param.spreads = false);
    builder.addParam(
        function,
        key.replaceAll(".*\\.", "").replace('-', '_'),
        builder.table.parse(types.get(key)));
    function.needsSupports = true;
    function.checked.add("Exception");
    function.observer = null;
    function.role = null;
    function.chains = false;
    function.cost += COST;
    builder.add(function);
  }

  /** Null unless it is a constant. A default may stand between it and the call. */
  private static String keyReadBy(AbstractInsnNode step) {
    if (!(step instanceof MethodInsnNode call) || !READERS.containsKey(name(call))) {
      return null;
    }
    AbstractInsnNode last = Code.before(step);
    AbstractInsnNode key = call.desc.startsWith("(Ljava/lang/String;)") ? last : Code.before(last);
    return key instanceof LdcInsnNode loaded
            && loaded.cst instanceof String text
            && text.matches("[\\w.-]+")
        ? text
        : null;
  }

  private static String name(MethodInsnNode call) {
    return call.owner + "." + call.name;
  }
}
