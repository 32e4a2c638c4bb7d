package testwright.tool;

import com.sun.source.tree.AnnotationTree;
import com.sun.source.tree.ArrayAccessTree;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.ExpressionStatementTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.NewArrayTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.ParenthesizedTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.TypeCastTree;
import com.sun.source.tree.UnaryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreeScanner;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.DiagnosticCollector;

/** Parses written tests and templates into the plain trees that {@code suite::read} compares. */
final class TestReader {
  /** Each test comes with the members that it uses. */
  record Request(List<String> tests, List<String> templates) {}

  record Node(String head, List<Node> children) {}

  record Script(List<Object> statements, List<List<List<Object>>> rows, Node result) {}

  /** The test's script, and those of the methods without parameters by their names. */
  record Test(Script script, Map<String, Script> fixtures) {}

  record Response(List<Test> tests, List<Node> templates) {}

  private static final Node ANY = leaf("");

  /** Through these an assertion looks at a part of a value. */
  private static final Pattern SELECTOR =
      Pattern.compile(
          "\\.(size|get|isEmpty|isPresent|contains|containsKey|getClass)\\(\\)|\\.(length|status|out|err)|\\[]");

  private TestReader() {}

  static Response read(Request request) throws IOException {
    List<Test> tests = new ArrayList<>();
    for (ClassTree members : parse(request.tests().stream())) {
      tests.add(
          test(
              members.getMembers().stream()
                  .filter(MethodTree.class::isInstance)
                  .map(MethodTree.class::cast)
                  .toList()));
    }
    List<Node> templates = new ArrayList<>();
    for (ClassTree field :
        parse(request.templates().stream().map(it -> "Object it = " + it + ";"))) {
      templates.add(
          MvcReader.template(node(((VariableTree) field.getMembers().get(0)).getInitializer())));
    }
    return new Response(tests, templates);
  }

  private static List<ClassTree> parse(Stream<String> bodies) throws IOException {
    List<Compiler.Text> texts = new ArrayList<>();
    bodies.forEach(
        body ->
            texts.add(
                new Compiler.Text(texts.size() + ".java", "class Members {\n" + body + "\n}")));
    List<ClassTree> classes = new ArrayList<>();
    if (!texts.isEmpty()) {
      Compiler.task(List.of(), texts, new DiagnosticCollector<>())
          .parse()
          .forEach(unit -> classes.add((ClassTree) unit.getTypeDecls().get(0)));
    }
    return classes;
  }

  private static Test test(List<MethodTree> methods) {
    if (methods.isEmpty() || methods.stream().anyMatch(method -> method.getBody() == null)) {
      return null;
    }
    Map<String, Script> fixtures = new java.util.TreeMap<>();
    MethodTree body = methods.get(0);
    List<List<Node>> rows = csvRows(body);
    for (MethodTree helper : methods.subList(1, methods.size())) {
      if (isRouter(helper.getReturnType()) || helper.getName().toString().startsWith("sample")) {
        // It belongs to a function of the catalog, and is written anew.
        continue;
      }
      if (helper.getParameters().isEmpty()) {
        fixtures.put(helper.getName().toString(), script(helper, List.of()));
      } else if (helper.getReturnType().toString().equals("void")) {
        rows =
            methods.get(0).getBody().getStatements().stream()
                .map(it -> node(expression(it)).children())
                .toList();
        body = helper;
      }
    }
    return new Test(script(body, rows), fixtures);
  }

  private static List<List<Node>> csvRows(MethodTree test) {
    List<List<Node>> rows = new ArrayList<>();
    for (AnnotationTree annotation : test.getModifiers().getAnnotations()) {
      if (annotation.getAnnotationType().toString().endsWith("CsvSource")) {
        new TreeScanner<Void, Void>() {
          @Override
          public Void visitLiteral(LiteralTree row, Void unused) {
            Stream<String> cells =
                Pattern.compile(" *('[^']*'|[^,]+)")
                    .matcher("" + row.getValue())
                    .results()
                    .map(it -> it.group(1));
            rows.add(cells.map(cell -> leaf("cell:" + cell.replaceAll("^'|'$", ""))).toList());
            return null;
          }
        }.scan(annotation, null);
      }
    }
    return rows;
  }

  private static Script script(MethodTree method, List<List<Node>> cells) {
    List<List<List<Object>>> rows = new ArrayList<>();
    for (List<Node> row : cells) {
      rows.add(new ArrayList<>());
      for (int at = 0; at < Math.min(row.size(), method.getParameters().size()); at++) {
        rows.get(rows.size() - 1)
            .add(List.of(method.getParameters().get(at).getName().toString(), row.get(at)));
      }
    }
    List<Object> statements = new ArrayList<>();
    Node result = null;
    String router = null;
    for (StatementTree statement : method.getBody().getStatements()) {
      if (statement instanceof ReturnTree end) {
        result = node(end.getExpression());
      } else if (statement instanceof VariableTree variable && isRouter(variable.getType())) {
        router = variable.getName().toString();
        statements.add(statement(statement));
      } else {
        Object own =
            router == null ? null : MvcReader.statement(node(expression(statement)), router);
        statements.add(own == null ? statement(statement) : own);
      }
    }
    statements.removeIf(Map.of()::equals);
    return new Script(statements, rows, result);
  }

  private static boolean isRouter(Tree type) {
    return String.valueOf(type).equals("MockMvc");
  }

  private static Object statement(StatementTree statement) {
    if (statement instanceof TryTree attempt && !attempt.getBlock().getStatements().isEmpty()) {
      return check(node(expression(attempt.getBlock().getStatements().get(0))));
    }
    Node node = node(expression(statement));
    Node assigned = node.head().equals("=") ? node.children().get(1) : node;
    List<Node> arguments = assigned.children();
    if (assigned.head().matches("assert(Throws|DoesNotThrow)\\(\\)")) {
      return Map.of("Check", arguments.get(arguments.size() - 1).children());
    }
    if (statement instanceof VariableTree variable) {
      return Map.of("Let", List.of(List.of(variable.getName().toString()), node));
    }
    if (MvcReader.verified(node) != null) {
      return Map.of("Check", List.of(new Node("verify()", List.of(MvcReader.verified(node)))));
    }
    if (!node.head().startsWith("assert") || arguments.isEmpty()) {
      return Map.of("Do", node);
    }
    Node actual = arguments.get(Math.min(1, arguments.size() - 1));
    if (arguments.size() > 1
        && Stream.of(arguments.get(0), actual).allMatch(it -> it.head().equals(".hashCode()"))) {
      return check(new Node("EQUAL_TO", arguments));
    }
    if (actual.head().equals(".getMessage()") && actual.children().get(0).head().equals("error")) {
      return check(ANY);
    }
    return arguments.size() == 2
        ? Map.of("Compare", List.of(new Node(".equals()", arguments), wholes(actual)))
        : check(actual);
  }

  private static Object check(Node actual) {
    // A sign is asserted by comparing with zero.
    if (actual.head().matches("LESS_THAN|GREATER_THAN") || actual.head().equals(".isNaN()")) {
      return check(actual.children().get(actual.head().startsWith(".") ? 1 : 0));
    }
    return Map.of("Check", wholes(actual));
  }

  /** The node, and what it may only be a part of. */
  private static List<Node> wholes(Node part) {
    List<Node> all =
        new ArrayList<>(List.of(part, new Node(".signum()", List.of(leaf("Integer"), part))));
    for (Node node = part; SELECTOR.matcher(node.head()).matches(); all.add(node)) {
      node = node.children().get(0);
    }
    return all;
  }

  private static Tree expression(StatementTree statement) {
    if (statement instanceof VariableTree variable) {
      return variable.getInitializer();
    }
    return statement instanceof ExpressionStatementTree plain ? plain.getExpression() : statement;
  }

  /** Casts, type arguments and the packages of classes are left out. */
  private static Node node(Tree tree) {
    if (tree instanceof ParenthesizedTree inner) {
      return node(inner.getExpression());
    } else if (tree instanceof TypeCastTree cast) {
      Node inner = node(cast.getExpression());
      String type = cast.getType().toString();
      return type.matches("byte|short") ? leaf(inner.head().replace("Integer", type)) : inner;
    } else if (tree instanceof LiteralTree literal) {
      Object value = literal.getValue();
      return leaf(
          value == null
              ? "null"
              : value.getClass().getSimpleName()
                  + ":"
                  + (value instanceof Character it ? (int) it : value));
    } else if (tree instanceof UnaryTree negated
        && tree.getKind() == Tree.Kind.UNARY_MINUS
        && negated.getExpression() instanceof LiteralTree) {
      // Only of a whole number is the minus a part.
      return leaf(node(negated.getExpression()).head().replace(":", ":-"));
    } else if (tree instanceof MemberSelectTree select) {
      boolean isQualified = select.toString().matches("([a-z]\\w*\\.){2,}[A-Z]\\w*");
      return isQualified
          ? leaf(select.getIdentifier().toString())
          : branch("." + select.getIdentifier(), Stream.of(select.getExpression()));
    } else if (tree instanceof MethodInvocationTree call) {
      Node callee = node(call.getMethodSelect());
      if (call.getArguments().toString().startsWith("System.lineSeparator(), ")) {
        return callee.children().get(0);
      }
      return new Node(
          callee.head() + "()",
          Stream.concat(
                  callee.children().stream(), call.getArguments().stream().map(TestReader::node))
              .toList());
    } else if (tree instanceof NewClassTree made && made.getClassBody() == null) {
      String name = made.getIdentifier().toString().replaceAll("<.*|^([a-z]\\w*\\.)+", "");
      return branch(
          "new " + name,
          Stream.concat(
              Stream.ofNullable(made.getEnclosingExpression()), made.getArguments().stream()));
    } else if (tree instanceof NewArrayTree array && array.getInitializers() != null) {
      return branch("[...]", array.getInitializers().stream());
    } else if (tree instanceof NewArrayTree array) {
      return branch("new[]", array.getDimensions().stream());
    } else if (tree instanceof LambdaExpressionTree lambda) {
      return branch("->" + lambda.getParameters().size(), Stream.of(lambda.getBody()));
    } else if (tree instanceof BinaryTree pair) {
      return branch(
          pair.getKind().name(), Stream.of(pair.getLeftOperand(), pair.getRightOperand()));
    } else if (tree instanceof AssignmentTree assignment) {
      return branch("=", Stream.of(assignment.getVariable(), assignment.getExpression()));
    } else if (tree instanceof ArrayAccessTree access) {
      return branch("[]", Stream.of(access.getExpression(), access.getIndex()));
    }
    return leaf(String.valueOf(tree).replaceAll("\\s+", ""));
  }

  private static Node branch(String head, Stream<? extends Tree> children) {
    return new Node(head, children.map(TestReader::node).toList());
  }

  private static Node leaf(String head) {
    return new Node(head, List.of());
  }
}
