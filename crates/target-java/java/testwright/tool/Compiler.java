package testwright.tool;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.io.Writer;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** The user's own javac. */
final class Compiler {
  /** The texts go by the paths under which messages name them. */
  record Job(Map<String, String> texts, String classPath, int release, String output) {}

  /** A warning has the name of its lint. */
  record Complaint(String file, long line, String message, boolean isError, String lint) {}

  /** A source that is given as text. */
  static final class Text extends SimpleJavaFileObject {
    final String path;
    private final String text;

    Text(String path, String text) {
      super(address(path), Kind.SOURCE);
      this.path = path;
      this.text = text.startsWith("\ufeff") ? text.substring(1) : text;
    }

    @Override
    public CharSequence getCharContent(boolean ignoresErrors) {
      return text;
    }

    private static URI address(String path) {
      return Path.of("/", path).toUri();
    }
  }

  private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();

  /** The names under which code allows the warnings that have these words in their keys. */
  private static final Map<String, String> LINTS =
      Map.of(
          "deprecated.for.removal", "removal",
          "deprecated", "deprecation",
          "unchecked", "unchecked",
          "prob.found.req", "unchecked",
          "raw.class", "rawtypes",
          "redundant.cast", "cast",
          "SVUID", "serial");

  static JavacTask task(
      List<String> options, List<Text> texts, DiagnosticCollector<JavaFileObject> diagnostics) {
    List<String> all = new ArrayList<>(List.of("-proc:none", "-Xmaxerrs", "9999"));
    all.addAll(options);
    return (JavacTask) JAVAC.getTask(Writer.nullWriter(), null, diagnostics, all, null, texts);
  }

  List<Complaint> compile(Job job) throws IOException {
    Files.createDirectories(Path.of(job.output()));
    List<Text> texts = new ArrayList<>();
    job.texts().forEach((path, text) -> texts.add(new Text(path, text)));
    List<String> options =
        new ArrayList<>(List.of("-d", job.output(), "-classpath", job.classPath()));
    options.addAll(List.of("--release", "" + job.release(), "-sourcepath", "", "-implicit:none"));
    options.addAll(List.of("-g", "-Xlint:all", "-XDshould-stop.ifError=FLOW"));
    options.addAll(List.of("-Xmaxwarns", "99999", "-Xmaxerrs", "99999"));
    DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
    if (!texts.isEmpty()) {
      task(options, texts, diagnostics).call();
    }
    List<Complaint> complaints = new ArrayList<>();
    for (Diagnostic<? extends JavaFileObject> said : diagnostics.getDiagnostics()) {
      boolean isError = said.getKind() == Diagnostic.Kind.ERROR;
      String file = said.getSource() instanceof Text text ? text.path : "";
      if (isError || !file.isEmpty() && said.getKind() != Diagnostic.Kind.NOTE) {
        String message = said.getMessage(Locale.ROOT).replaceAll("\\s*\n\\s*", "; ");
        long line = Math.max(1, said.getLineNumber());
        complaints.add(new Complaint(file, line, message, isError, lint(said.getCode())));
      }
    }
    return complaints;
  }

  private static String lint(String key) {
    return LINTS.keySet().stream()
        .filter(key::contains)
        .max((one, other) -> one.length() - other.length())
        .map(LINTS::get)
        .orElse(null);
  }
}
