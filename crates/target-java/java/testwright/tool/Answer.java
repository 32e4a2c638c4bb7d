package testwright.tool;

import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;

/** Parses, checks and vets what a language model has written. It runs none of it. */
final class Answer {
  /** Without a name it is the answer's last value. */
  record Wanted(String name, String type) {}

  /** The scope is the one package from which it has to work, or null. */
  record Request(
      String code,
      List<Wanted> wanted,
      String scope,
      Map<String, String> imports,
      List<String> packages) {}

  record Examined(String rejection, List<Slices.Helper> helpers, Map<String, String> imports) {}

  private static final int MOST_CHARACTERS = 4000;
  private static final String LAST_VALUE = "lastValue";
  private static final Pattern IMPORT = Pattern.compile("(?m)^\\s*import\\s+[\\w.*]+\\s*;");

  private static final List<String> USUAL_PACKAGES =
      List.of(
          "java.util",
          "java.util.function",
          "java.io",
          "java.math",
          "java.time",
          "java.nio.charset");

  private static final class Rejection extends Exception {
    private static final long serialVersionUID = 1;

    Rejection(String why) {
      super(why);
    }
  }

  private final Module module;
  private final Request request;
  private final DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
  private JavacTask task;
  private CompilationUnitTree unit;

  Answer(Module module, Request request) {
    this.module = module;
    this.request = request;
  }

  Examined examine() throws IOException {
    Map<String, String> imports = new TreeMap<>(request.imports());
    try {
      BlockTree body = parse(String.join("\n", statements()));
      task.analyze();
      heedCompiler();
      Trees trees = Trees.instance(task);
      Vetting vetting = new Vetting(trees);
      vetting.scan(TreePath.getPath(unit, body), null);
      if (vetting.objection != null) {
        throw new Rejection("An answer may not use " + vetting.objection + ".");
      }
      List<Slices.Helper> helpers = new ArrayList<>();
      for (Wanted wanted : request.wanted()) {
        helpers.add(
            new Slices(trees, unit, body, imports).of(variable(wanted, body), vetting.mayThrow));
      }
      return new Examined(null, helpers, imports);
    } catch (Rejection rejection) {
      return new Examined(rejection.getMessage(), List.of(), Map.of());
    }
  }

  /** They are printed from their trees, so no comment or stray bracket gets through. */
  private List<String> statements() throws IOException, Rejection {
    String code = IMPORT.matcher(request.code()).replaceAll("").strip();
    if (code.length() > MOST_CHARACTERS) {
      throw new Rejection("It is longer than " + MOST_CHARACTERS + " characters.");
    }
    Wanted first = request.wanted().get(0);
    List<? extends StatementTree> all =
        parse(first.name().isEmpty() ? ended(code) : code).getStatements();
    List<String> printed = new ArrayList<>();
    for (StatementTree statement : all) {
      String text =
          statement
              .toString()
              .replace("/*missing*/", "var")
              .replaceAll("(?m)(?:^|\\G) {4}", "\t")
              .strip();
      printed.add(text.endsWith(";") || !(statement instanceof VariableTree) ? text : text + ";");
    }
    if (first.name().isEmpty() && !all.isEmpty()) {
      StatementTree last = all.get(all.size() - 1);
      if (last instanceof ReturnTree given) {
        printed.set(
            all.size() - 1, first.type() + " " + LAST_VALUE + " = " + given.getExpression() + ";");
      }
    }
    if (printed.stream().anyMatch(it -> it.startsWith("var ") || it.matches("(?s).*\\$\\d.*"))) {
      throw new Rejection("An answer may use neither `var` nor a `$` before a digit.");
    }
    return printed;
  }

  /** Has a last expression returned. A last declaration stays as it is. */
  private String ended(String code) throws IOException {
    String bare = code.replaceFirst("\\s*//[^\\n\"]*$", "").replaceFirst(";$", "");
    for (int at = bare.length(); at > 0; ) {
      at = Math.max(bare.lastIndexOf(';', at - 1), bare.lastIndexOf('}', at - 1));
      String returning = bare.substring(0, at + 1) + "return " + bare.substring(at + 1) + ";";
      if (!bare.substring(at + 1).isBlank() && new Answer(module, request).parses(returning)) {
        return returning;
      }
    }
    return bare + ";";
  }

  private boolean parses(String code) throws IOException {
    try {
      return parse(code) != null;
    } catch (Rejection malformed) {
      return false;
    }
  }

  private BlockTree parse(String statements) throws IOException, Rejection {
    String known =
        request.imports().entrySet().stream()
            .filter(it -> !it.getValue().startsWith("static "))
            .filter(
                it ->
                    Pattern.compile("\\b" + Pattern.quote(it.getKey()) + "\\b")
                        .matcher(statements)
                        .find())
            .filter(it -> !request.code().contains("." + it.getKey() + ";"))
            .map(it -> "import " + it.getValue() + ";")
            .collect(Collectors.joining());
    String others =
        Stream.concat(request.packages().stream(), USUAL_PACKAGES.stream())
            .filter(it -> !it.isEmpty())
            .map(it -> "import " + it + ".*;")
            .collect(Collectors.joining());
    String own =
        IMPORT
            .matcher(request.code())
            .results()
            .map(it -> it.group())
            .collect(Collectors.joining());
    String area = request.scope() == null ? "testwright.answer" : request.scope();
    String text =
        (area.isEmpty() ? "" : "package " + area + ";")
            + own
            + known
            + others
            + "class Answer { static void answer() throws Exception {\n"
            + statements
            + "\n} }";
    List<String> options =
        List.of(
            "-classpath", module.layout.compilePath(), "--release", "" + module.layout.release());
    task = Compiler.task(options, List.of(new Compiler.Text("Answer.java", text)), diagnostics);
    unit = task.parse().iterator().next();
    heedCompiler();
    List<? extends Tree> members = ((ClassTree) unit.getTypeDecls().get(0)).getMembers();
    if (unit.getTypeDecls().size() > 1 || members.size() > 1) {
      throw new Rejection("Its brackets do not match.");
    }
    return ((MethodTree) members.get(0)).getBody();
  }

  private VariableTree variable(Wanted wanted, BlockTree body) throws Rejection {
    VariableTree found = null;
    for (StatementTree statement : body.getStatements()) {
      if (statement instanceof VariableTree variable
          && variable.getInitializer() != null
          && (wanted.name().isEmpty() || variable.getName().contentEquals(wanted.name()))) {
        found = variable;
      }
    }
    if (found == null) {
      throw new Rejection(
          wanted.name().isEmpty()
              ? "It ends in no value."
              : "It does not declare `" + wanted.name() + "` with a value.");
    }
    return found;
  }

  private void heedCompiler() throws Rejection {
    for (Diagnostic<? extends JavaFileObject> said : diagnostics.getDiagnostics()) {
      if (said.getKind() == Diagnostic.Kind.ERROR) {
        throw new Rejection("javac says: " + said.getMessage(Locale.ROOT));
      }
    }
  }
}
