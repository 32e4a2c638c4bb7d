package testwright.tool;

import com.sun.source.tree.AnnotationTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ThrowTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The literals of one file, by where they stand. Each is in the JSON of the model's values. */
final class Dictionary {
  private static final Pattern QUOTED = Pattern.compile("\"((?:\\\\.|[^\"\\\\\n])+)\"");
  private static final Pattern CODE =
      Pattern.compile(
          "\\{@(?:code|literal)\\s+([^{}\n]+)}|<(?:code|tt)>([^<\n]+)</|'([^'\\s]{2,})'");

  /** Prose mostly marks up the names of parameters, types and methods. */
  private static final Pattern NAME = Pattern.compile("[A-Za-z_][\\w.#]*(\\(.*\\))?|\".*");

  private final Set<Object> shown = new LinkedHashSet<>();
  private final Set<Object> mentioned = new LinkedHashSet<>();
  private final Set<Object> tests = new LinkedHashSet<>();
  private final Set<Object> code = new LinkedHashSet<>();

  static Dictionary of(CompilationUnitTree unit, Trees trees, boolean isTest) {
    Dictionary found = new Dictionary();
    new TreePathScanner<Void, Void>() {
      @Override
      public Void visitLiteral(LiteralTree literal, Void unused) {
        add(isTest ? found.tests : found.code, literal.getValue());
        return null;
      }

      /** The words of an error are no input. */
      @Override
      public Void visitThrow(ThrowTree statement, Void unused) {
        return null;
      }

      @Override
      public Void visitAnnotation(AnnotationTree annotation, Void unused) {
        Tree name = annotation.getAnnotationType();
        return name.toString().endsWith("Source") ? super.visitAnnotation(annotation, null) : null;
      }

      @Override
      public Void visitClass(ClassTree type, Void unused) {
        found.read(isTest ? null : trees.getDocComment(getCurrentPath()));
        return super.visitClass(type, null);
      }

      @Override
      public Void visitMethod(MethodTree method, Void unused) {
        found.read(isTest ? null : trees.getDocComment(getCurrentPath()));
        return super.visitMethod(method, null);
      }
    }.scan(unit, null);
    return found;
  }

  private void read(String doc) {
    if (doc == null) {
      return;
    }
    String text = doc.replaceAll("<a\\s[^>]*>|\\w+=\"[^\"]*\">", "");
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"");
    for (Matcher quoted = QUOTED.matcher(text.replace("&amp;", "&")); quoted.find(); ) {
      add(shown, quoted.group(1).replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\""));
    }
    for (Matcher marked = CODE.matcher(text); marked.find(); ) {
      for (int group = 1; group <= marked.groupCount(); group++) {
        if (marked.group(group) != null && !NAME.matcher(marked.group(group)).matches()) {
          add(mentioned, marked.group(group));
        }
      }
    }
  }

  static boolean isWhole(String text) {
    return text.codePoints().noneMatch(it -> Character.getType(it) == Character.SURROGATE);
  }

  private static void add(Set<Object> list, Object value) {
    if (value instanceof String text && isWhole(text)) {
      list.add(Map.of("Text", text));
    } else if (value instanceof Character character && !Character.isSurrogate(character)) {
      list.add(Map.of("Char", character));
    } else if (value instanceof Integer || value instanceof Long) {
      list.add(Map.of("Signed", ((Number) value).longValue()));
    } else if (value instanceof Number number && number.doubleValue() > 0) {
      list.add(Map.of("Float", Double.doubleToLongBits(number.doubleValue())));
    }
  }
}
