package testwright.tool;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.util.ElementFilter;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;

/** One {@code MockMvc}: some controllers with the project's advice, filters and interceptors. */
final class Router {
  private static final String CONVERTERS = "org.springframework.http.converter.";

  /** More than a few requests have together. */
  private static final int COST_OF_A_BEAN = 12;

  final Wiring wiring;

  private final Builder builder;
  private final Beans beans;
  private final Mocks mocks;
  private final Samples samples;
  private final List<TypeElement> controllers;
  private final List<TypeElement> advice;
  private final List<TypeElement> filters;
  private final List<Interceptors.Entry> interceptors;

  Router(SpringMvc mvc, List<TypeElement> controllers) {
    builder = mvc.builder;
    beans = mvc.beans;
    mocks = mvc.mocks;
    this.controllers = controllers;
    String area = builder.names.packageOf(controllers.get(0));
    samples = new Samples(builder, area);
    wiring = new Wiring(builder, beans, mocks, Names.ANYWHERE);
    controllers.forEach(wiring::make);
    advice =
        beans.all.stream()
            .filter(it -> Annotations.inherits(it, "ControllerAdvice") && tryToMake(it))
            .toList();
    filters = beans.all.stream().filter(it -> isFilter(it) && tryToMake(it)).toList();
    interceptors =
        Interceptors.of(builder, beans).stream().filter(it -> tryToMake(it.type())).toList();
  }

  /** If it is the only one, its name need not say which. */
  void offer(int anyRouter, boolean isOnly) {
    List<Catalog.Route> routes = new ArrayList<>();
    controllers.forEach(it -> routes.addAll(new Mappings(builder).of(it)));
    if (routes.isEmpty()) {
      return;
    }
    TypeElement first = controllers.get(0);
    String name =
        isOnly ? "" : first.getSimpleName().toString().replaceAll("(Rest)?Controller$", "");
    name = "new" + name + "Mvc";
    while (!builder.names.claim(name)) {
      name += "Again";
    }
    String type = builder.table.get(anyRouter).name;
    Catalog.Function maker = builder.helper(name + "()", builder.table.parse("void"));
    maker.value = builder.table.enterApart(type, "mvc");
    builder.table.get(maker.value).supertypes.add(anyRouter);
    maker.form = Catalog.Form.Call;
    maker.label = "new";
    maker.isRouter = true;
    maker.scope = wiring.scope;
    maker.home = builder.names.packageOf(first);
    maker.item =
        Objects.requireNonNullElse(
            builder.members.item(Beans.constructor(first)), routes.get(0).handler);
    // A mock answers with null, and a request has no user, so either may be the cause of a crash.
    maker.givesNull = true;
    maker.mentions = wiring.mocked.stream().map(Mocks.Mock::name).toList();
    write(maker, type, name);
    if (builder.add(maker)) {
      routes.forEach(route -> enter(route, maker.item));
      builder.withdraw(routes.stream().map(it -> it.handler).toList());
      discourageDirectCalls();
      for (Mocks.Mock mock : wiring.mocked) {
        called(mock)
            .flatMap(it -> mocks.stubbings(mock, it, samples).stream())
            .forEach(it -> offer(it, maker));
      }
    }
  }

  /** A test through the dispatcher shows more, and survives a change of the beans behind it. */
  private void discourageDirectCalls() {
    Set<Integer> types =
        wiring.made.keySet().stream()
            .map(it -> builder.table.enter(it.asType()))
            .collect(Collectors.toSet());
    builder.catalog.functions.stream()
        .filter(it -> it.label.equals("new") && types.contains(it.value))
        .forEach(it -> it.cost = COST_OF_A_BEAN);
  }

  private void write(Catalog.Function maker, String type, String name) {
    List<String> statements = new ArrayList<>();
    StringBuilder fields = new StringBuilder();
    StringBuilder handed = new StringBuilder();
    boolean mayThrow = false;
    for (Mocks.Mock mock : wiring.mocked) {
      String lint =
          mock.type().getTypeArguments().isEmpty() ? "" : "@SuppressWarnings(\"unchecked\")\n";
      maker.members.put(mock.name(), lint + "private final " + mocks.declaration(mock));
      fields.append(mocks.declaration(mock));
      boolean takesCommands = Mocks.takeCommands(called(mock).toList());
      handed.append(".with(\"%s\", %1$s, %s)".formatted(mock.name(), takesCommands));
      called(mock)
          .flatMap(it -> Stream.ofNullable(mocks.usualAnswer(mock, it, samples)))
          .forEach(statements::add);
      mayThrow |= called(mock).anyMatch(this::throwsChecked);
    }
    for (TypeElement bean : wiring.made.keySet()) {
      mayThrow |=
          throwsChecked(Beans.constructor(bean))
              || beans
                  .members(bean)
                  .filter(it -> Annotations.has(it, "PostConstruct"))
                  .anyMatch(it -> throwsChecked((ExecutableElement) it));
    }
    statements.addAll(wiring.statements);
    List<TypeElement> parts = parts().toList();
    maker.thunk =
        "%s %s return new testwright.runtime.Served(new java.lang.Object[] {%s}, handed -> { %s })%s;"
            .formatted(
                fields,
                String.join(" ", statements),
                parts.stream().map(wiring.made::get).collect(Collectors.joining(", ")),
                String.join(
                    " ",
                    setUp(
                        it ->
                            "(%s) handed[%d]"
                                .formatted(builder.names.spell(it), parts.indexOf(it)))),
                handed);
    statements.addAll(setUp(wiring.made::get));
    String header = "private " + type + " " + name + (mayThrow ? "() throws Exception" : "()");
    maker.members.put(name, Stubs.block(header, inlined(statements)));
    maker.checked.addAll(mayThrow ? List.of("Exception") : List.of());
    samples.giveTo(maker, maker.members.get(name));
  }

  /** The statements that build the dispatcher from its parts, and return it. */
  private List<String> setUp(Function<TypeElement, String> part) {
    List<String> statements = new ArrayList<>();
    StringBuilder chain = new StringBuilder("return ");
    chain.append(call("standaloneSetup", controllers.stream().map(part)));
    chain.append(call(".setControllerAdvice", advice.stream().map(part)));
    chain.append(call(".addFilters", filters.stream().map(part)));
    chain.append(
        call(
            ".addInterceptors",
            interceptors.stream().map(it -> it.spell(builder, part.apply(it.type())))));
    if (controllers.stream().anyMatch(it -> !Annotations.inherits(it, "ResponseBody"))) {
      // Without a prefix, a view that is named as its path would forward to itself.
      String resolver = "org.springframework.web.servlet.view.InternalResourceViewResolver";
      chain.append(
          ".setViewResolvers(new " + builder.names.spell(resolver) + "(\"/views/\", \"\"))");
    }
    String pages = "org.springframework.data.web.PageableHandlerMethodArgumentResolver";
    if (isNamed(it -> it.contains("data.domain.Pageable"), controllers.stream())) {
      chain.append(".setCustomArgumentResolvers(new " + builder.names.spell(pages) + "())");
    }
    if (needsDatesAsText()) {
      statements.add(
          "%s json = %s.json().featuresToDisable(%s.WRITE_DATES_AS_TIMESTAMPS).build();"
              .formatted(
                  builder.names.spell("com.fasterxml.jackson.databind.ObjectMapper"),
                  builder.names.spell(CONVERTERS + "json.Jackson2ObjectMapperBuilder"),
                  builder.names.spell("com.fasterxml.jackson.databind.SerializationFeature")));
      boolean hasText =
          isNamed(it -> it.matches(".*\\)(.*Entity<)?java.lang.String>?"), controllers.stream());
      chain.append(
          ".setMessageConverters(%snew %s(json))"
              .formatted(
                  hasText
                      ? "new "
                          + builder.names.spell(CONVERTERS + "StringHttpMessageConverter")
                          + "(), "
                      : "",
                  builder.names.spell(CONVERTERS + "json.MappingJackson2HttpMessageConverter")));
    }
    statements.add(chain + ".build();");
    return statements;
  }

  /**
   * Spring Boot writes them so. Jackson 2 by itself writes numbers, and Jackson 3 needs no help.
   */
  private boolean needsDatesAsText() {
    Predicate<String> has = name -> builder.elements.getTypeElement(name) != null;
    return has.test("org.springframework.boot.SpringApplication")
        && has.test("com.fasterxml.jackson.databind.ObjectMapper")
        && !has.test("tools.jackson.databind.ObjectMapper")
        && controllers.stream().anyMatch(it -> Annotations.inherits(it, "ResponseBody"))
        && builder.module.classes.all().stream()
            .flatMap(it -> it.fields.stream())
            .anyMatch(it -> it.desc.matches("Ljava/(time/\\w*(Date|Time|Instant)|util/Date);"));
  }

  /** Whether the signature of one of their methods passes the test. */
  private boolean isNamed(Predicate<String> test, Stream<TypeElement> types) {
    return types
        .flatMap(it -> ElementFilter.methodsIn(it.getEnclosedElements()).stream())
        .anyMatch(it -> test.test(it.asType().toString()));
  }

  private void enter(Catalog.Route route, int maker) {
    route.builders.add(maker);
    Set<String> headers = new LinkedHashSet<>(route.headers);
    parts().flatMap(beans::steps).flatMap(Router::headerReadBy).forEach(headers::add);
    route.headers = List.copyOf(headers);
    for (String name : wiring.hasKey ? headers : Set.<String>of()) {
      if (name.matches("(?i).*(key|token|auth|secret).*")) {
        List<String> starts =
            name.equalsIgnoreCase("Authorization") ? List.of("Bearer ", "") : List.of("");
        route.choices.put(
            name,
            starts.stream().flatMap(it -> Stream.of(it + Wiring.KEY, it + "wrong-key")).toList());
      }
    }
    builder.catalog.routes.routes().add(route);
  }

  private void offer(Mocks.Stubbing stubbing, Catalog.Function maker) {
    Catalog.Function function = builder.helper(stubbing.template(), builder.table.parse("void"));
    builder.addSelf(function, maker.value);
    if (stubbing.argument() != null) {
      builder.addParam(function, stubbing.label(), stubbing.argument());
      function.cost++;
    }
    function.form = Catalog.Form.Call;
    function.label = stubbing.label();
    function.scope = Names.within(function.scope, maker.scope);
    function.home = maker.home;
    function.checked.add("Exception");
    function.thunk =
        "%s %s = (%1$s) ((testwright.runtime.Served) all[0]).mocks.get(\"%2$s\"); %3$s; return null;"
            .formatted(
                builder.names.spell(stubbing.mock().type()),
                stubbing.mock().name(),
                stubbing.template());
    samples.giveTo(function, stubbing.template());
    builder.add(function);
  }

  private Stream<ExecutableElement> called(Mocks.Mock mock) {
    return mocks.called(mock, wiring.made.keySet()).stream();
  }

  /** The beans that the dispatcher holds. */
  private Stream<TypeElement> parts() {
    return Stream.of(
            controllers,
            advice,
            filters,
            interceptors.stream().map(Interceptors.Entry::type).toList())
        .flatMap(List::stream)
        .distinct();
  }

  /** One that the test's package cannot make is left out. */
  private boolean tryToMake(TypeElement type) {
    Wiring trial = new Wiring(builder, beans, mocks, builder.names.packageOf(controllers.get(0)));
    if (trial.canMake(type)) {
      trial.make(type);
    }
    return trial.made.containsKey(type)
        && !Names.NOWHERE.equals(trial.scope)
        && wiring.make(type) != null;
  }

  private boolean isFilter(TypeElement type) {
    return builder
        .ancestors((DeclaredType) type.asType())
        .anyMatch(it -> it.toString().matches("(javax|jakarta).servlet.Filter"));
  }

  private boolean throwsChecked(ExecutableElement method) {
    return method.getThrownTypes().stream()
        .anyMatch(it -> builder.table.argumentsAs(it, "RuntimeException") == null);
  }

  private static Stream<String> headerReadBy(AbstractInsnNode step) {
    return Stream.ofNullable(
        step instanceof MethodInsnNode call
                && call.name.equals("getHeader")
                && Code.before(step) instanceof LdcInsnNode loaded
                && loaded.cst instanceof String name
            ? name
            : null);
  }

  private static String call(String method, Stream<String> arguments) {
    String all = arguments.collect(Collectors.joining(", "));
    return all.isEmpty() ? "" : method + "(" + all + ")";
  }

  /** A bean that takes little and is used once needs no variable. */
  private static List<String> inlined(List<String> statements) {
    List<String> all = new ArrayList<>(statements);
    for (String statement : statements) {
      String[] words = statement.split(" ", 4);
      if (statement.matches("\\S+ \\w+ = new [\\w.]+\\((\"[\\w-]*\"|\\w*)\\);")) {
        int at = all.indexOf(statement);
        String use = "(?<=[( ])" + words[1] + "(?=[,).])|(?m)^" + words[1] + "(?=\\.)";
        String[] around = String.join("\n", all.subList(at + 1, all.size())).split(use, -1);
        if (at >= 0 && around.length == 2) {
          String value = words[3].substring(0, words[3].length() - 1);
          all.subList(at, all.size()).clear();
          all.addAll(String.join(value, around).lines().toList());
        }
      }
    }
    return all;
  }
}
