package testwright.tool;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.LineMap;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.TreePath;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.DiagnosticCollector;

/** What bytecode does not say: where each method stands, its Javadoc and its parameters' names. */
final class Sources {
  record Parameter(String name, boolean isNullable) {}

  /** A method without a source has null for its Javadoc. */
  record Declaration(
      String file, long line, long endLine, List<Parameter> parameters, String doc) {}

  /** By its name behind the folders of its package, each file as the module names it. */
  final Map<String, String> files = new TreeMap<>();

  /** The literals of each file. */
  final List<Dictionary> dictionaries = new ArrayList<>();

  private final Map<String, Declaration> declarations = new HashMap<>();

  Sources(Map<String, String> copies) throws IOException {
    parse(
        copies,
        (file, unit, trees) -> {
          String owner = unit.getPackageName() == null ? "" : unit.getPackageName() + ".";
          files.put(owner.replace('.', '/') + Path.of(file).getFileName(), file);
          dictionaries.add(Dictionary.of(unit, trees, false));
          unit.getTypeDecls().forEach(type -> enter(file, trees, new TreePath(unit), type, owner));
        });
  }

  interface Reader {
    void read(String file, CompilationUnitTree unit, Trees trees);
  }

  /** Only the literals of a file in another encoding than UTF-8 suffer from being read as that. */
  static void parse(Map<String, String> copies, Reader reader) throws IOException {
    List<Compiler.Text> texts = new ArrayList<>();
    for (Map.Entry<String, String> copy : new TreeMap<>(copies).entrySet()) {
      byte[] bytes = Files.readAllBytes(Path.of(copy.getValue()));
      texts.add(new Compiler.Text(copy.getKey(), new String(bytes, StandardCharsets.UTF_8)));
    }
    if (texts.isEmpty()) {
      return;
    }
    JavacTask task = Compiler.task(List.of(), texts, new DiagnosticCollector<>());
    int at = 0;
    for (CompilationUnitTree unit : task.parse()) {
      reader.read(texts.get(at++).path, unit, Trees.instance(task));
    }
  }

  /** Null for a method that nobody wrote. The class goes by its qualified name. */
  Declaration find(String owner, String method, Stream<String> parameterTypes) {
    return declarations.get(key(owner, method, parameterTypes));
  }

  private void enter(String file, Trees trees, TreePath outer, Tree tree, String prefix) {
    TreePath path = new TreePath(outer, tree);
    if (tree instanceof ClassTree type) {
      String own = prefix + type.getSimpleName() + ".";
      type.getMembers().forEach(member -> enter(file, trees, path, member, own));
    } else if (tree instanceof MethodTree method) {
      CompilationUnitTree unit = path.getCompilationUnit();
      SourcePositions positions = trees.getSourcePositions();
      LineMap lines = unit.getLineMap();
      List<Parameter> parameters = new ArrayList<>();
      for (var parameter : method.getParameters()) {
        boolean isNullable =
            parameter.toString().matches("(?s).*@[\\w.]*(Nullable|CheckForNull).*");
        parameters.add(new Parameter(parameter.getName().toString(), isNullable));
      }
      String doc = trees.getDocComment(path);
      declarations.put(
          key(
              prefix.substring(0, prefix.length() - 1),
              method.getName().toString(),
              method.getParameters().stream().map(it -> it.getType().toString())),
          new Declaration(
              file,
              lines.getLineNumber(positions.getStartPosition(unit, method)),
              lines.getLineNumber(positions.getEndPosition(unit, method)),
              parameters,
              doc == null ? "" : doc));
    }
  }

  private static String key(String owner, String method, Stream<String> parameterTypes) {
    return owner + "#" + method + parameterTypes.map(Sources::simple).collect(Collectors.joining());
  }

  /** Without annotations, arguments and qualifiers, so that both spellings of a type agree. */
  static String simple(String type) {
    String bare = type.replaceAll("@[\\w.]+(\\([^)]*\\))?", "").replace("...", "[]");
    return " " + bare.replaceAll("<.*>|\\s", "").replaceAll(".*\\.", "");
  }
}
