package testwright.tool;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.lang.model.element.TypeElement;

/** Offers a module's controllers behind Spring's real dispatcher, where it has {@code MockMvc}. */
final class SpringMvc {
  static final String SERVLET = "org.springframework.test.web.servlet.";

  private static final Map<String, String> IMPORTS =
      Map.of(
          SERVLET + "setup.MockMvcBuilders", "standaloneSetup",
          SERVLET + "request.MockMvcRequestBuilders", "get post put patch delete head options",
          SERVLET + "result.MockMvcResultMatchers", "status content header view");

  /** The harness's side of a request. A test has the same in Spring's fluent style. */
  private static final String SEND =
      """
      testwright.runtime.Served served = (testwright.runtime.Served) all[0];
      java.lang.String[] line = ((java.lang.String) all[1]).split(" ", 2);
      SERVLET.request.MockHttpServletRequestBuilder request =
          SERVLET.request.MockMvcRequestBuilders.request(
              org.springframework.http.HttpMethod.valueOf(line[0]), java.net.URI.create(line[1]));
      if (!all[2].equals("")) {
        request.contentType("application/json").content((java.lang.String) all[2]);
      }
      for (java.lang.String header : (java.lang.String[]) all[3]) {
        request.header(header.split(": ", 2)[0], header.split(": ", 2)[1]);
      }
      SERVLET.MvcResult result =
          served.serve(all[1] + " " + all[2], mvc -> ((SERVLET.MockMvc) mvc).perform(request).andReturn());
      org.springframework.mock.web.MockHttpServletResponse response = result.getResponse();
      java.util.Map<java.lang.String, java.lang.String> headers = new java.util.TreeMap<>();
      response.getHeaderNames().forEach(name -> headers.put(name, response.getHeader(name)));
      if (result.getModelAndView() != null && response.getRedirectedUrl() == null) {
        headers.put("", result.getModelAndView().getViewName());
      }
      MOCKS
      return served.reply(response.getStatus(), response.getContentAsByteArray(), headers);
      """;

  private static final String READ_MOCKS =
      """
      served.mocks.forEach((name, mock) -> {
        org.mockito.Mockito.mockingDetails(mock).getInvocations()
            .forEach(it -> served.calls.add(name, mock, it.getMethod(), it.getArguments()));
        org.mockito.Mockito.clearInvocations(mock);
      });
      """;

  final Builder builder;
  final Beans beans;
  final Mocks mocks;

  private SpringMvc(Builder builder, Beans beans, Mocks mocks) {
    this.builder = builder;
    this.beans = beans;
    this.mocks = mocks;
  }

  static void offer(Builder builder, Beans beans, Mocks mocks) {
    if (builder.elements.getTypeElement(SERVLET + "MockMvc") != null
        && builder.elements.getTypeElement("org.springframework.web.servlet.View") != null) {
      new SpringMvc(builder, beans, mocks).offer();
    }
  }

  private void offer() {
    IMPORTS.forEach(builder.names::importStatically);
    builder.catalog.standard.put(
        "MediaType", builder.names.spell("org.springframework.http.MediaType"));
    builder.catalog.standard.put("URI", builder.names.adapt("URI"));
    builder.catalog.comparesJson =
        builder.elements.getTypeElement("org.skyscreamer.jsonassert.JSONAssert") != null;
    int anyRouter = builder.table.enterApart(builder.names.spell(SERVLET + "MockMvc"), "mvc");
    List<List<TypeElement>> groups = groups();
    boolean hasMocks = false;
    for (List<TypeElement> group : groups) {
      Router router = new Router(this, group);
      router.offer(anyRouter, groups.size() == 1);
      hasMocks |= !router.wiring.mocked.isEmpty();
    }
    if (!builder.catalog.routes.routes().isEmpty()) {
      offerSender(anyRouter, hasMocks);
    }
  }

  /** Controllers stand behind one dispatcher if what one of them stores, another may read. */
  private List<List<TypeElement>> groups() {
    List<List<TypeElement>> groups = new ArrayList<>();
    for (TypeElement type : beans.all) {
      if (builder.own.contains(type)
          && Annotations.inherits(type, "Controller")
          && stores(List.of(type)) != null) {
        Set<TypeElement> own = stores(List.of(type));
        List<TypeElement> group =
            groups.stream()
                .filter(it -> !own.isEmpty() && !Collections.disjoint(stores(it), own))
                .filter(it -> stores(List.of(it.get(0), type)) != null)
                .findFirst()
                .orElseGet(ArrayList::new);
        if (group.isEmpty()) {
          groups.add(group);
        }
        group.add(type);
      }
    }
    return groups;
  }

  /** The beans with a state behind these controllers. Null if no test can make them all. */
  private Set<TypeElement> stores(List<TypeElement> controllers) {
    Wiring wiring = new Wiring(builder, beans, mocks, Names.ANYWHERE);
    for (TypeElement controller : controllers) {
      if (!wiring.canMake(controller)) {
        return null;
      }
      wiring.make(controller);
    }
    wiring.made.keySet().removeIf(it -> !beans.hasState(it));
    return Names.NOWHERE.equals(wiring.scope) ? null : wiring.made.keySet();
  }

  private void offerSender(int anyRouter, boolean hasMocks) {
    Catalog.Function send = builder.helper("$0.perform($1, $2, $3)", builder.table.parse("void"));
    builder.addSelf(send, anyRouter);
    builder.addParam(send, "request", builder.table.parse("String"));
    builder.addParam(send, "body", builder.table.parse("String"));
    builder.addParam(send, "headers", builder.table.parse("String[]"));
    send.value = builder.table.enterRecord("Reply", "reply", "status body headers calls");
    send.form = Catalog.Form.Call;
    send.label = "perform";
    send.item = builder.catalog.routes.routes().get(0).builders.get(0);
    send.checked.add("Exception");
    send.thunk = SEND.replace("SERVLET.", SERVLET).replace("MOCKS", hasMocks ? READ_MOCKS : "");
    builder.catalog.routes.senders().add(builder.catalog.functions.size());
    builder.add(send);
  }
}
