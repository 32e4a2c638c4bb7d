package testwright.tool;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import testwright.runtime.Kind;

/**
 * Compiles each function's template into a method, so that the harness runs the very expression
 * that a test will have. The compiler also says which of them are wrong, and which raise a lint.
 */
final class ThunkWriter {
  /** By the positions of functions: why one was refused, and the lints that one has to allow. */
  record Verdicts(Map<Integer, String> refused, Map<Integer, Set<String>> allows) {}

  /** The JIT compiler leaves a longer switch alone. */
  private static final int FUNCTIONS_OF_A_CLASS = 200;

  private static final Pattern HOLE = Pattern.compile("\\$(\\d+)");
  private static final Pattern WORD = Pattern.compile("(?U)(?<![\\w.])\\w+");

  private final Module module;
  private final Catalog catalog;
  private final Amendments amendments;
  private final Verdicts verdicts = new Verdicts(new TreeMap<>(), new TreeMap<>());

  /** The functions of each class, by its qualified name. */
  private final Map<String, List<Integer>> groups = new TreeMap<>();

  /** For each line of each class, the functions that need it. */
  private final Map<String, List<List<Integer>>> owners = new HashMap<>();

  ThunkWriter(Module module, Catalog found, Amendments amendments) {
    this.module = module;
    this.amendments = amendments;
    catalog = amendments.applyTo(found);
    Map<String, Integer> counts = new HashMap<>();
    for (int at = 0; at < catalog.functions.size(); at++) {
      Catalog.Function function = catalog.functions.get(at);
      String area =
          function.home != null
              ? function.home
              : function.scope != null ? function.scope : "testwright.thunks";
      // All functions of a stub have to mean the same class.
      int number =
          supportsOf(function).isEmpty()
              ? 1 + counts.merge(area, 1, Integer::sum) / FUNCTIONS_OF_A_CLASS
              : 0;
      String name = (area.isEmpty() ? "" : area + ".") + "TestwrightThunks" + number;
      groups.computeIfAbsent(name, it -> new ArrayList<>()).add(at);
    }
  }

  Verdicts compile() throws IOException {
    String classPath =
        Stream.of(module.withTestClasses(module.layout.compilePath()).split(File.pathSeparator))
                .filter(it -> !amendments.leftOut().contains(it))
                .collect(Collectors.joining(File.pathSeparator))
            + File.pathSeparator
            + System.getProperty("testwright.runtime");
    Rewriter.empty(module.cached("plain-thunks"));
    // Each round ends the work or refuses at least one more function.
    while (true) {
      Map<String, String> texts = new TreeMap<>();
      groups.forEach(
          (name, functions) ->
              texts.put(name.replace('.', '/') + ".java", source(name, functions)));
      List<Compiler.Complaint> complaints =
          module.compiler.compile(
              new Compiler.Job(
                  texts,
                  classPath,
                  module.layout.release(),
                  module.cached("plain-thunks").toString()));
      if (complaints.stream().noneMatch(Compiler.Complaint::isError)) {
        complaints.forEach(this::allow);
        new Rewriter(module).hookThunks();
        Files.write(module.cached("functions.table"), table());
        return verdicts;
      }
      List<Compiler.Complaint> errors =
          complaints.stream().filter(Compiler.Complaint::isError).toList();
      if (errors.stream().allMatch(it -> ownersOf(it).isEmpty())) {
        Compiler.Complaint first = errors.get(0);
        throw new IOException(first.file() + ":" + first.line() + ": " + first.message());
      }
      for (Compiler.Complaint error : errors) {
        ownersOf(error)
            .forEach(function -> verdicts.refused().putIfAbsent(function, error.message()));
      }
    }
  }

  /** A thunk casts from {@code Object}, which a test never does. */
  private void allow(Compiler.Complaint warning) {
    boolean isOurs =
        warning.message().startsWith("unchecked cast") || "cast".equals(warning.lint());
    for (int function : warning.lint() == null || isOurs ? List.<Integer>of() : ownersOf(warning)) {
      verdicts
          .allows()
          .computeIfAbsent(function, it -> new java.util.TreeSet<>())
          .add(warning.lint());
    }
  }

  private List<Integer> ownersOf(Compiler.Complaint complaint) {
    List<List<Integer>> lines = owners.getOrDefault(complaint.file(), List.of());
    return complaint.line() > lines.size() ? List.of() : lines.get((int) complaint.line() - 1);
  }

  private String source(String name, List<Integer> all) {
    List<Integer> functions =
        all.stream().filter(it -> !verdicts.refused().containsKey(it)).toList();
    List<String> lines = new ArrayList<>(List.of("", ""));
    List<List<Integer>> needers = new ArrayList<>(List.of(List.of(), List.of()));
    Map<String, List<Integer>> supports = new TreeMap<>();
    StringBuilder cases = new StringBuilder();
    for (int position : functions) {
      lines.add(thunk(position));
      needers.add(List.of(position));
      cases.append("case %1$d: return f%1$d(all); ".formatted(position));
      supportsOf(catalog.functions.get(position))
          .forEach(it -> supports.computeIfAbsent(it, key -> new ArrayList<>()).add(position));
    }
    supports.forEach(
        (support, users) -> {
          lines.add(catalog.supports.get(support).replace('\n', ' '));
          needers.add(users);
        });
    lines.set(
        1,
        "public final class %s implements testwright.runtime.Thunks { public java.lang.Object call(int function, java.lang.Object[] all) throws java.lang.Throwable { switch (function) { %s default: return null; } }"
            .formatted(name.substring(name.lastIndexOf('.') + 1), cases));
    int dot = name.lastIndexOf('.');
    lines.set(0, dot < 0 ? "" : "package " + name.substring(0, dot) + ";");
    Map<String, List<Integer>> imports = new TreeMap<>();
    for (int at = 0; at < lines.size(); at++) {
      for (String line : at < 2 ? List.<String>of() : imports(lines.get(at))) {
        imports.computeIfAbsent(line, it -> new ArrayList<>()).addAll(needers.get(at));
      }
    }
    lines.addAll(1, imports.keySet());
    needers.addAll(1, imports.values());
    owners.put(name.replace('.', '/') + ".java", needers);
    return String.join("\n", lines) + "\n}\n";
  }

  private List<String> imports(String text) {
    return words(text).stream()
        .filter(catalog.imports::containsKey)
        .filter(
            word -> !catalog.imports.get(word).startsWith("static ") || text.contains(word + "("))
        .map(word -> "import " + catalog.imports.get(word) + ";")
        .toList();
  }

  private String thunk(int position) {
    Catalog.Function function = catalog.functions.get(position);
    return "static java.lang.Object f%d(java.lang.Object[] all) throws java.lang.Throwable { %s }"
        .formatted(position, body(function));
  }

  private String body(Catalog.Function function) {
    if (function.thunk != null) {
      return filled(function.thunk.replace('\n', ' '), function);
    }
    String template = function.exact == null ? function.template : function.exact;
    List<String> folder = module.layout.temporaryFolder();
    if (!folder.isEmpty() && function.item == null && function.form == Catalog.Form.Call) {
      template =
          template.replaceFirst(
              "(?<![\\w.])" + Pattern.quote(folder.get(1)) + "(?!\\w)",
              "testwright.runtime.Scratch.folder()");
    }
    String call = filled(template, function);
    Catalog.Type value = catalog.types.get(function.value);
    return value.kind == Kind.VOID
        ? call + "; return null;"
        : value.name + " made = " + call + "; return made;";
  }

  private static String filled(String template, Catalog.Function function) {
    return HOLE.matcher(template)
        .replaceAll(
            hole -> {
              String type = function.params.get(Integer.parseInt(hole.group(1))).declared;
              return Matcher.quoteReplacement("((" + type + ") all[" + hole.group(1) + "])");
            });
  }

  /** The temporary folder of a test is no part of a thunk. */
  private List<String> supportsOf(Catalog.Function function) {
    String named =
        function.template + function.params.stream().map(param -> param.declared).toList();
    return words(function.item == null || function.needsSupports ? named : "").stream()
        .filter(word -> catalog.supports.containsKey(word) && !word.equals("folder"))
        .toList();
  }

  private static Set<String> words(String text) {
    return WORD.matcher(text)
        .results()
        .map(found -> found.group())
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  /** As the runtime's {@code Table} reads it. */
  private List<String> table() {
    List<String> lines = new ArrayList<>(amendments.modes());
    if (catalog.functions.stream().anyMatch(it -> it.keepsThreadState)
        && module.layout.hasOwnThreads()) {
      lines.add("own-threads");
    }
    module.sources.files.keySet().forEach(file -> lines.add("source\t" + file));
    catalog.errors.forEach(error -> lines.add("error\t" + error.binaryName()));
    for (Catalog.Type type : catalog.types) {
      lines.add(
          line(
              "type",
              type.kind,
              type.bits,
              type.element,
              type.key,
              type.binaryName,
              type.name,
              String.join(",", type.constants)));
    }
    Map<Integer, String> classes = new HashMap<>();
    groups.forEach((name, functions) -> functions.forEach(function -> classes.put(function, name)));
    for (int at = 0; at < catalog.functions.size(); at++) {
      Catalog.Function function = catalog.functions.get(at);
      lines.add(
          line(
              "function",
              classes.get(at),
              amendments.changed().get(at),
              function.isNullable,
              function.isCommand,
              function.givesNull,
              String.join(",", function.documented),
              String.join(",", function.tolerated)));
    }
    return lines;
  }

  private static String line(Object... cells) {
    return java.util.Arrays.stream(cells).map(String::valueOf).collect(Collectors.joining("\t"));
  }
}
