package testwright.tool;

import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.CompoundAssignmentTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.UnaryTree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.util.Locale;
import java.util.regex.Pattern;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;

/** Finds the first thing in a language model's code that a test may not have. */
final class Vetting extends TreePathScanner<Void, Void> {
  private static final Pattern REFUSED_KINDS =
      Pattern.compile(
          "CLASS|ENUM|INTERFACE|RECORD|.*ANNOTATION.*|IF|SWITCH.*|TRY|THROW|.*WHILE_LOOP|SYNCHRONIZED"
              + "|ASSERT|LABELED_STATEMENT|BREAK|CONTINUE|YIELD");

  private static final Pattern OF_THE_JDK = Pattern.compile("(javax?|jdk|sun|com\\.sun)\\..*");

  /** The classes of the JDK that only compute. */
  private static final Pattern COMPUTING =
      Pattern.compile(
          "java\\.(lang\\.(Object|String(Builder|Buffer)?|AbstractStringBuilder|CharSequence|Math|Boolean|Byte|Short"
              + "|Integer|Long|Float|Double|Character|Number|Enum|Comparable|Iterable|Runnable|\\w*Exception)"
              + "|(math|time|text|nio\\.charset|util\\.(function|regex|stream|concurrent\\.atomic))\\..*"
              + "|util\\.(?!Timer|ServiceLoader|ResourceBundle|Formatter|Scanner)[A-Z].*|nio\\.\\w*(Buffer|Order)|net\\.URI"
              + "|io\\.((String|CharArray|Buffered)?(Reader|Writer)|(ByteArray|Data)?(In|Out)putStream|IOException))");

  /** Their members that ask the machine, change it, or lead to reflection. */
  private static final Pattern WORLDLY =
      Pattern.compile(
          "now|system.*|[gs]etDefault|random.*|getClass|getDeclaringClass|wait|notify.*|parallel.*"
              + "|toURL|get(Boolean|Integer|Long)|printStackTrace");

  /** The calls whose results differ from one run to the next, each behind its class. */
  private static final Pattern VARYING =
      Pattern.compile(
          "(Date|GregorianCalendar|\\w*Random)\\.\\1\\((java\\.util\\.[\\w.,]*)?\\)|\\w*Calendar\\.getInstance.*|Clock\\.tick.*"
              + "|Collections\\.shuffle[^,]*|(Set|Map)\\..*(copyOf|ofEntries|of\\((E,E|E\\.|K,V,K)).*");

  /** Null while nothing is wrong. */
  String objection;

  /** Some call declares an exception. */
  boolean mayThrow;

  private final Trees trees;

  Vetting(Trees trees) {
    this.trees = trees;
  }

  @Override
  public Void scan(Tree tree, Void unused) {
    if (tree != null && objection == null) {
      objection = judge(new TreePath(getCurrentPath(), tree));
    }
    return super.scan(tree, unused);
  }

  private String judge(TreePath path) {
    Tree tree = path.getLeaf();
    if (REFUSED_KINDS.matcher(tree.getKind().name()).matches()) {
      return "a construct of the kind `" + tree.getKind().name().toLowerCase(Locale.ROOT) + "`";
    }
    if (tree.getKind() == Tree.Kind.RETURN && !isInLambda(path)) {
      return "`return`";
    }
    Element changed =
        target(tree) == null ? null : trees.getElement(new TreePath(path, target(tree)));
    if (changed != null && Members.isStatic(changed)) {
      return "a change to the static field `" + changed + "`";
    }
    Element used = trees.getElement(path);
    Element owner = used == null || used instanceof TypeElement ? used : used.getEnclosingElement();
    if (!(owner instanceof TypeElement type)
        || used.getKind() == ElementKind.FIELD && used.toString().equals("class")) {
      return null;
    }
    mayThrow |= used instanceof ExecutableElement method && !method.getThrownTypes().isEmpty();
    String name = type.getQualifiedName().toString();
    boolean isWorldly =
        VARYING.matcher(type.getSimpleName() + "." + used).matches()
            || !COMPUTING.matcher(name).matches()
            || WORLDLY.matcher(used.getSimpleName()).matches();
    return OF_THE_JDK.matcher(name).matches() && isWorldly
        ? "`" + name + (used == type ? "" : "." + used.getSimpleName()) + "`"
        : null;
  }

  private static Tree target(Tree tree) {
    if (tree instanceof UnaryTree step && tree.getKind().name().endsWith("CREMENT")) {
      return step.getExpression();
    }
    return tree instanceof AssignmentTree plain
        ? plain.getVariable()
        : tree instanceof CompoundAssignmentTree compound ? compound.getVariable() : null;
  }

  private static boolean isInLambda(TreePath path) {
    return path != null
        && (path.getLeaf().getKind() == Tree.Kind.LAMBDA_EXPRESSION
            || isInLambda(path.getParentPath()));
  }
}
