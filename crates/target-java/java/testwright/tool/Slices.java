package testwright.tool;

import com.sun.source.tree.BlockTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.NestingKind;
import javax.lang.model.element.TypeElement;

/** Cuts the code for one variable out of a language model's answer, with holes for its literals. */
final class Slices {
  /** The value is in the form of the model's own {@code Value}. */
  record Hole(String name, String type, Map<String, Object> value) {}

  /** `src/consult/helper.rs` explains it. */
  record Helper(List<String> statements, String expression, List<Hole> holes, boolean mayThrow) {}

  private static final int MOST_HOLES = 10;

  /** A longer expression gets a method of its own. */
  private static final int LONGEST_EXPRESSION = 80;

  private final Trees trees;
  private final CompilationUnitTree unit;
  private final BlockTree body;
  private final Map<String, String> imports;
  private final String source;
  private final List<Hole> holes = new ArrayList<>();

  /** The imports gain those of the classes that the code names. */
  Slices(Trees trees, CompilationUnitTree unit, BlockTree body, Map<String, String> imports)
      throws IOException {
    this.trees = trees;
    this.unit = unit;
    this.body = body;
    this.imports = imports;
    source = unit.getSourceFile().getCharContent(true).toString();
  }

  Helper of(VariableTree wanted, boolean mayThrow) {
    Set<Element> needed = variables(wanted);
    for (int round = 0; round < body.getStatements().size(); round++) {
      for (StatementTree statement : body.getStatements()) {
        // To declare another variable is taken to change none that it is made of.
        Set<Element> own =
            statement instanceof VariableTree
                ? Set.of(trees.getElement(path(statement)))
                : variables(statement);
        if (!Collections.disjoint(own, needed)) {
          needed.addAll(variables(statement));
        }
      }
    }
    List<StatementTree> kept = new ArrayList<>(body.getStatements());
    kept.removeIf(
        it ->
            it instanceof VariableTree
                ? !needed.contains(trees.getElement(path(it)))
                : Collections.disjoint(variables(it), needed));
    boolean isLast =
        kept.get(kept.size() - 1) == wanted
            && !wanted.getInitializer().toString().startsWith("{")
            && (kept.size() > 1
                || wanted.getInitializer().toString().length() <= LONGEST_EXPRESSION);
    List<String> statements =
        kept.subList(0, kept.size() - (isLast ? 1 : 0)).stream().map(this::print).toList();
    String expression = isLast ? print(wanted.getInitializer()) : wanted.getName().toString();
    return new Helper(statements, expression, holes, mayThrow);
  }

  private TreePath path(Tree tree) {
    return TreePath.getPath(unit, tree);
  }

  private Set<Element> variables(Tree tree) {
    Set<Element> found = new HashSet<>();
    visit(
        tree,
        path -> {
          Element element = trees.getElement(path);
          if (element != null && element.getKind() == ElementKind.LOCAL_VARIABLE) {
            found.add(element);
          }
        });
    return found;
  }

  private String print(Tree tree) {
    SourcePositions positions = trees.getSourcePositions();
    TreeMap<Integer, Map.Entry<Integer, String>> edits = new TreeMap<>();
    visit(
        tree,
        path -> {
          int start = (int) positions.getStartPosition(unit, path.getLeaf());
          int end = (int) positions.getEndPosition(unit, path.getLeaf());
          String text = end <= start || edits.containsKey(start) ? null : replacement(path);
          if (text != null) {
            edits.put(start, Map.entry(end, text));
          }
        });
    StringBuilder text =
        new StringBuilder(source.substring(0, (int) positions.getEndPosition(unit, tree)));
    edits
        .descendingMap()
        .forEach((start, edit) -> text.replace(start, edit.getKey(), edit.getValue()));
    return text.substring((int) positions.getStartPosition(unit, tree));
  }

  /** Null if it stays as it is. */
  private String replacement(TreePath path) {
    if (path.getLeaf() instanceof IdentifierTree
        && trees.getElement(path) instanceof TypeElement type
        && type.getNestingKind() == NestingKind.TOP_LEVEL) {
      String full = type.getQualifiedName().toString();
      boolean isBare = full.matches("(java\\.lang\\.)?\\w+");
      return isBare
              || imports.computeIfAbsent(type.getSimpleName().toString(), it -> full).equals(full)
          ? null
          : full;
    }
    Object value = path.getLeaf() instanceof LiteralTree literal ? literal.getValue() : null;
    boolean isOwnNumber = value instanceof Integer || value instanceof Long;
    if (holes.size() == MOST_HOLES
        || !(isOwnNumber || value instanceof String || value instanceof Boolean)
        || !isArgument(path)) {
      return null;
    }
    String type =
        value instanceof String
            ? "String"
            : trees.getTypeMirror(path).getKind().name().toLowerCase(Locale.ROOT);
    String variant = isOwnNumber ? "Signed" : value instanceof String ? "Text" : "Bool";
    holes.add(
        new Hole(
            freeName(path, isOwnNumber ? "number" : value instanceof String ? "text" : "flag"),
            type,
            Map.of(variant, value)));
    return "$" + (holes.size() - 1);
  }

  /** Only there does a variable mean just what its literal does. */
  private static boolean isArgument(TreePath path) {
    Tree around = path.getParentPath().getLeaf();
    return around instanceof MethodInvocationTree || around instanceof NewClassTree;
  }

  /** That of the parameter that takes it, where the class file has that. */
  private String freeName(TreePath path, String plain) {
    Tree call = path.getParentPath().getLeaf();
    List<? extends Tree> arguments =
        call instanceof NewClassTree made
            ? made.getArguments()
            : ((MethodInvocationTree) call).getArguments();
    int at = arguments.indexOf(path.getLeaf());
    String stem =
        trees.getElement(path.getParentPath()) instanceof ExecutableElement method
                && at < method.getParameters().size()
            ? method
                .getParameters()
                .get(at)
                .getSimpleName()
                .toString()
                .replaceFirst("arg\\d+", plain)
            : plain;
    for (int number = 1; ; number++) {
      String name = stem + (number == 1 ? "" : number);
      if (holes.stream().noneMatch(it -> it.name().equals(name))
          && !Pattern.compile("(?<![\\w.])" + Pattern.quote(name) + "\\b")
              .matcher(body.toString())
              .find()) {
        return name;
      }
    }
  }

  private void visit(Tree top, Consumer<TreePath> visitor) {
    visitor.accept(path(top));
    new TreePathScanner<Void, Void>() {
      @Override
      public Void scan(Tree tree, Void unused) {
        if (tree != null) {
          visitor.accept(new TreePath(getCurrentPath(), tree));
        }
        return super.scan(tree, unused);
      }
    }.scan(path(top), null);
  }
}
