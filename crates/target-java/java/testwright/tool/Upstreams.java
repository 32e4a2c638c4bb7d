package testwright.tool;

import com.google.gson.Gson;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.lang.model.type.DeclaredType;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import testwright.runtime.Kind;

/** Gives code with an HTTP client the address of a server on loopback, which lists its requests. */
final class Upstreams {
  private static final Pattern CLIENT =
      Pattern.compile("java/net/http/HttpClient.*|java/net/URL\\.open.*|okhttp3/OkHttpClient.*");

  private static final Pattern ADDRESS = Pattern.compile("(?i).*(url|uri|endpoint|base|server)");

  private static final String RUNTIME = "testwright.runtime.Upstream";

  private static final String JUPITER = "org.junit.jupiter.api.extension.";

  private static final String SOURCE =
      """
      /** Answers every request alike on a loopback port, and lists them. */
      static final class Upstream %s {
      \tfinal List<String> requests = new CopyOnWriteArrayList<>();
      \tprivate %2$s server;

      \tUpstream answer(int status, String body) throws IOException {
      \t\tserver = %2$s.create(new InetSocketAddress("127.0.0.1", 0), 0);
      \t\tserver.createContext("/", exchange -> {
      \t\t\tScanner in = new Scanner(exchange.getRequestBody(), "UTF-8").useDelimiter("\\\\A");
      \t\t\tString line = exchange.getRequestMethod() + " " + exchange.getRequestURI();
      \t\t\trequests.add(in.hasNext() ? line + " " + in.next() : line);
      \t\t\texchange.getResponseHeaders().set("Content-Type", "application/json");
      \t\t\texchange.sendResponseHeaders(status, 0);
      \t\t\texchange.getResponseBody().write(body.getBytes(StandardCharsets.UTF_8));
      \t\t\texchange.close();
      \t\t});
      \t\tserver.start();
      \t\treturn this;
      \t}

      \tString url() {
      \t\treturn "http://127.0.0.1:" + server.getAddress().getPort();
      \t}

      \t@Override
      \t%3$s {
      \t\tif (server != null) {
      \t\t\tserver.stop(0);
      \t\t}
      \t}
      }\
      """;

  private static final List<Integer> FAILURES = List.of(404, 500);

  private final Builder builder;
  private final List<AbstractInsnNode> steps;
  private final boolean hasClient;
  private int server = -1;

  Upstreams(Builder builder) {
    this.builder = builder;
    steps =
        builder.module.classes.all().stream()
            .filter(builder.module::isOwn)
            .flatMap(type -> type.methods.stream())
            .flatMap(method -> Stream.of(method.instructions.toArray()))
            .filter(it -> it instanceof MethodInsnNode || it instanceof LdcInsnNode)
            .toList();
    hasClient =
        steps.stream()
            .anyMatch(
                it ->
                    it instanceof MethodInsnNode call
                        && CLIENT.matcher(call.owner + "." + call.name).matches());
  }

  /** Says whether it is the JDK's client. */
  boolean offerClient(DeclaredType wanted) {
    if (!wanted.toString().equals("java.net.http.HttpClient")) {
      return false;
    }
    Catalog.Function client =
        builder.helper(builder.names.spell(wanted) + ".newHttpClient()", wanted);
    client.thunk = "return testwright.runtime.Clients.plain();";
    return builder.add(client);
  }

  /** Offers a call again for each of its parameters that is named as an address. */
  void offerCalls(Supplier<Catalog.Function> calls) {
    for (int at = 0; hasClient && at < calls.get().params.size(); at++) {
      Catalog.Function call = calls.get();
      Catalog.Param param = call.params.get(at);
      String url = "$" + at + ".url()";
      String argument =
          switch (param.ty < 0 ? "" : TypeTable.standardName(param.mirror)) {
            case "String" -> url;
            case "URI" -> builder.names.adapt("URI.create(" + url + ")");
            default -> null;
          };
      if (argument != null && ADDRESS.matcher(param.name).matches() && offerServer()) {
        call.template = call.template.replace("$" + at, argument);
        call.exact = call.exact == null ? null : call.exact.replace("$" + at, argument);
        call.params.set(at, serverAs(new Catalog.Function()));
        // A client may well fail on an answer that its real server never gives.
        call.givesNull = true;
        builder.add(call);
      }
    }
  }

  private Catalog.Param serverAs(Catalog.Function function) {
    Catalog.Param param = builder.addSelf(function, server);
    param.name = "server";
    param.declared = RUNTIME;
    param.changes = false;
    return param;
  }

  /** Says whether there is one. */
  private boolean offerServer() {
    if (server >= 0 || !builder.names.claim("Upstream")) {
      return server >= 0;
    }
    server = builder.table.enterApart("Upstream", "server");
    builder.table.get(server).sharing = "Sink";
    documents().forEach(document -> offerMaker(200, new Gson().toJson(document)));
    offerMaker(200, "$0");
    FAILURES.forEach(status -> offerMaker(status, "\"\""));
    Catalog.Function requests = builder.helper("$0.requests", builder.table.parse("void"));
    // A list of another type is not passed on.
    requests.value = builder.table.enterApart(builder.names.adapt("List<String>"), "requests");
    builder.table.get(requests.value).kind = Kind.LIST;
    serverAs(requests).name = "self";
    requests.form = Catalog.Form.Call;
    requests.label = "requests";
    requests.observer = "Text";
    requests.cost = Stubs.COST_OF_RECORD;
    return builder.add(requests);
  }

  private void offerMaker(int status, String body) {
    String arguments = "(" + status + ", " + body + ")";
    Catalog.Function maker =
        builder.helper("upstream.answer" + arguments, builder.table.parse("void"));
    if (body.equals("$0")) {
      builder.addParam(maker, "body", builder.table.parse("String"));
    }
    maker.value = server;
    maker.form = Catalog.Form.Call;
    maker.label = "answer";
    maker.thunk = "return " + RUNTIME + ".answer" + arguments + ";";
    maker.checked.add(builder.names.adapt("IOException"));
    maker.mentions = List.of("upstream");
    maker.members.putAll(members());
    builder.add(maker);
  }

  /** The class, and the field through which JUnit stops it after each test. */
  private Map<String, String> members() {
    Names names = builder.names;
    boolean isJupiter = builder.module.layout.isJupiter();
    String source =
        SOURCE.formatted(
            isJupiter
                ? "implements " + names.spell(JUPITER + "AfterEachCallback")
                : "extends " + names.spell("org.junit.rules.ExternalResource"),
            names.spell("com.sun.net.httpserver.HttpServer"),
            isJupiter
                ? "public void afterEach(" + names.spell(JUPITER + "ExtensionContext") + " context)"
                : "protected void after()");
    String mark = isJupiter ? names.spell(JUPITER + "RegisterExtension") : "Rule public";
    return Map.of(
        "Upstream",
        names.adapt(source),
        "upstream",
        "@" + mark + " final Upstream upstream = new Upstream();");
  }

  /** A sample of each class that the code decodes. */
  private Set<String> documents() {
    Set<String> all = new LinkedHashSet<>();
    for (AbstractInsnNode step : steps) {
      if (step instanceof MethodInsnNode call
          && call.name.matches("readValue|fromJson")
          && Code.before(step) instanceof LdcInsnNode loaded
          && loaded.cst instanceof Type named) {
        boolean isArray = named.getSort() == Type.ARRAY;
        Stream.ofNullable(
                builder.find((isArray ? named.getElementType() : named).getInternalName()))
            .map(it -> sample("text", new Documents(builder).of(it.asType())))
            .forEach(it -> all.add(new Gson().toJson(isArray ? List.of(it) : it)));
      }
    }
    return all;
  }

  /** Of what {@link Documents} describes. */
  private static Object sample(String name, Object document) {
    if (!(document instanceof Map<?, ?> map)) {
      return Map.<String, Object>of("Signed", 3, "Float", 2.5, "Flag", true)
          .getOrDefault("" + document, name);
    }
    Map.Entry<?, ?> only = map.entrySet().iterator().next();
    return switch ("" + only.getKey()) {
      case "OneOf" -> ((List<?>) only.getValue()).get(0);
      case "Optional" -> sample(name, only.getValue());
      case "List" -> new ArrayList<>(List.of(sample(name, only.getValue())));
      default -> {
        Map<Object, Object> members = new LinkedHashMap<>();
        for (Object member : (List<?>) only.getValue()) {
          List<?> pair = (List<?>) member;
          members.put(pair.get(0), sample("" + pair.get(0), pair.get(1)));
        }
        yield members;
      }
    };
  }
}
