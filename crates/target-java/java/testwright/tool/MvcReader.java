package testwright.tool;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import testwright.tool.TestReader.Node;

/** Reads the statements of a test with {@code MockMvc} as the calls for which they were printed. */
final class MvcReader {
  private static final String TEXT = "String:";

  private MvcReader() {}

  /** Null unless it is such a statement. The router is the variable that holds the dispatcher. */
  static Object statement(Node node, String router) {
    if (isStubbing(node)) {
      return Map.of("Do", onRouter(node, router));
    }
    Node call = node;
    while (call.head().equals(".andExpect()")) {
      call = call.children().get(0);
    }
    if (call.head().equals(".perform()") && call.children().size() == 2) {
      Node request = request(call.children().get(0), call.children().get(1));
      return call == node ? Map.of("Do", request) : Map.of("Check", List.of(request));
    }
    // What the mocks were given is a part of the reply.
    return verified(node) != null || start(node).equals("clearInvocations()") ? Map.of() : null;
  }

  /** The mock whose calls a statement verifies, or null. */
  static Node verified(Node node) {
    Node first = node;
    while (first.head().startsWith(".") && !first.children().isEmpty()) {
      first = first.children().get(0);
    }
    return first.head().matches("verify(NoInteractions)?\\(\\)") ? first.children().get(0) : null;
  }

  /** The stubbing of a mock that is an argument stays as it is. */
  static Node template(Node node) {
    return isStubbing(node) && !node.toString().contains("head=$0") ? onRouter(node, "$0") : node;
  }

  private static boolean isStubbing(Node node) {
    return start(node).matches("(when|doThrow)\\(\\)");
  }

  /** The text of a stubbing does not name the router whose mock it changes. */
  private static Node onRouter(Node stubbing, String router) {
    return new Node("stubbing", List.of(leaf(router), stubbing));
  }

  private static Node request(Node router, Node chain) {
    String body = "";
    List<Node> headers = new ArrayList<>();
    for (;
        chain.head().startsWith(".") && !chain.children().isEmpty();
        chain = chain.children().get(0)) {
      if (chain.head().equals(".content()")) {
        body = text(chain, 1).replace("\n ", "");
      } else if (chain.head().equals(".header()")) {
        headers.add(0, leaf(TEXT + text(chain, 1) + ": " + text(chain, 2)));
      }
    }
    String line = chain.head().replace("()", " ").toUpperCase(Locale.ROOT) + text(chain, 0);
    return new Node(
        ".perform()",
        List.of(router, leaf(TEXT + line), leaf(TEXT + body), new Node("[...]", headers)));
  }

  /** All the texts within an argument, joined. */
  private static String text(Node call, int at) {
    StringBuilder text = new StringBuilder();
    Node node = at < call.children().size() ? call.children().get(at) : leaf("");
    for (int child = 0; child < node.children().size(); child++) {
      text.append(text(node, child));
    }
    return node.head().startsWith(TEXT) ? node.head().substring(TEXT.length()) : text.toString();
  }

  /** The head of the first call of a chain. */
  private static String start(Node node) {
    return node.head().startsWith(".") && !node.children().isEmpty()
        ? start(node.children().get(0))
        : node.head();
  }

  private static Node leaf(String head) {
    return new Node(head, List.of());
  }
}
