package testwright.tool;

import java.util.List;
import java.util.Map;
import javax.lang.model.type.DeclaredType;
import testwright.runtime.Kind;

/** Makes Spring's HTTP clients with a stand-in for the network, which records what they send. */
final class SpringClients {
  private static final String NAME = "StubServer";

  private static final Map<String, String> MAKERS =
      Map.of(
          "org.springframework.web.client.RestTemplate", "new RestTemplate($0)",
          "org.springframework.web.client.RestClient",
              "RestClient.builder().requestFactory($0).build()",
          "org.springframework.web.client.RestClient.Builder",
              "RestClient.builder().requestFactory($0)",
          "org.springframework.boot.web.client.RestTemplateBuilder",
              "new RestTemplateBuilder().requestFactory(() -> $0)");

  private static final String SOURCE =
      """
      /** Answers every request alike, without a network. */
      private static final class StubServer implements ClientHttpRequestFactory {
      \tfinal List<String> requests = new ArrayList<>();
      \tprivate final MockClientHttpResponse response;

      \tStubServer(HttpStatus status, String body) {
      \t\tresponse = new MockClientHttpResponse(body.getBytes(StandardCharsets.UTF_8), status);
      \t\tresponse.getHeaders().setContentType(MediaType.APPLICATION_JSON);
      \t}

      \t@Override
      \tpublic ClientHttpRequest createRequest(URI uri, HttpMethod method) {
      \t\trequests.add(method + " " + uri);
      \t\tMockClientHttpRequest request = new MockClientHttpRequest(method, uri);
      \t\trequest.setResponse(response);
      \t\treturn request;
      \t}
      }\
      """;

  private static final List<String> CLASSES =
      List.of(
          "http.client.ClientHttpRequestFactory",
          "http.client.ClientHttpRequest",
          "http.HttpStatus",
          "http.HttpMethod",
          "http.MediaType",
          "mock.http.client.MockClientHttpRequest",
          "mock.http.client.MockClientHttpResponse",
          "web.client.RestTemplate",
          "web.client.RestClient",
          "boot.web.client.RestTemplateBuilder");

  private static final List<String> STATUSES = List.of("OK", "NOT_FOUND", "SERVICE_UNAVAILABLE");

  private final Builder builder;
  private int server = -1;

  SpringClients(Builder builder) {
    this.builder = builder;
  }

  /** Says whether it is such a client, which then must not be made in any other way. */
  boolean offer(DeclaredType wanted) {
    String template = MAKERS.get(wanted.toString());
    String stub = "org.springframework.mock.http.client.MockClientHttpRequest";
    if (template == null || builder.elements.getTypeElement(stub) == null) {
      return false;
    }
    if (server < 0) {
      offerServer();
    }
    Catalog.Function client = builder.helper(spelled(template), wanted);
    builder.addSelf(client, server).changes = false;
    client.params.get(0).name = "server";
    client.label = wanted.asElement().getSimpleName().toString();
    return builder.add(client);
  }

  private void offerServer() {
    builder.names.claim(NAME);
    builder.catalog.supports.put(NAME, spelled(SOURCE));
    server = builder.table.enterApart(NAME, "server");
    builder.table.get(server).sharing = "Sink";
    for (String status : STATUSES) {
      String template = spelled("new " + NAME + "(HttpStatus." + status + ", $0)");
      Catalog.Function maker =
          builder.helper(
              template, builder.table.parse("void"), "json", builder.table.parse("String"));
      maker.value = server;
      maker.form = Catalog.Form.Call;
      maker.label = NAME;
      // A client may well fail on an answer that its real server never gives.
      maker.givesNull = true;
      maker.cost += STATUSES.indexOf(status);
      builder.add(maker);
    }
    Catalog.Function requests = builder.helper("$0.requests", builder.table.parse("List<String>"));
    // A list of another type is not passed on.
    requests.value = builder.table.enterApart("List<String>", "requests");
    builder.table.get(requests.value).kind = Kind.LIST;
    builder.addSelf(requests, server).changes = false;
    requests.form = Catalog.Form.Call;
    requests.label = "requests";
    requests.observer = "Text";
    requests.cost = Stubs.COST_OF_RECORD;
    builder.add(requests);
  }

  private String spelled(String source) {
    for (String name : CLASSES) {
      String word = "\\b" + name.substring(name.lastIndexOf('.') + 1) + "\\b";
      if (java.util.regex.Pattern.compile(word).matcher(source).find()) {
        source = source.replaceAll(word, builder.names.spell("org.springframework." + name));
      }
    }
    return builder.names.adapt(source);
  }
}
