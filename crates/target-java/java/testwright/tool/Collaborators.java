package testwright.tool;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.util.ElementFilter;

/** Offers Mockito's mocks for what a class is handed to work with, and what no test can make. */
final class Collaborators {
  private static final String READ_CALLS =
      """
      testwright.runtime.Invocations calls = testwright.runtime.Invocations.ofOneMock();
      org.mockito.Mockito.mockingDetails(all[0]).getInvocations()
          .forEach(it -> calls.add("mock", all[0], it.getMethod(), it.getArguments()));
      return new java.lang.Object[] {calls.take(true)};
      """;

  private final Builder builder;
  private final Beans beans;
  private final Mocks mocks;

  /** The classes that are handed one of each type. */
  private final Map<Element, Set<TypeElement>> users = new HashMap<>();

  Collaborators(Builder builder, Beans beans, Mocks mocks) {
    this.builder = builder;
    this.beans = beans;
    this.mocks = mocks;
    for (TypeElement type : builder.own) {
      Stream.concat(
              ElementFilter.constructorsIn(type.getEnclosedElements()).stream()
                  .flatMap(it -> it.getParameters().stream()),
              injectedFields(type))
          .flatMap(it -> Stream.ofNullable(builder.types.asElement(it.asType())))
          .forEach(it -> users.computeIfAbsent(it, key -> new LinkedHashSet<>()).add(type));
    }
  }

  /** Those that only a framework can set. */
  static Stream<? extends Element> injectedFields(Element type) {
    return ElementFilter.fieldsIn(type.getEnclosedElements()).stream()
        .filter(it -> Annotations.has(it, Beans.INJECTED) && !Members.isStatic(it))
        .filter(it -> !it.getModifiers().contains(Modifier.FINAL));
  }

  /** Lets a test set those, as Spring would. */
  void offerInjections(TypeElement type) {
    if (builder.elements.getTypeElement(Wiring.UTILITIES) == null) {
      return;
    }
    for (Element field : injectedFields(type).toList()) {
      String name = field.getSimpleName().toString();
      String template =
          builder.names.spell(Wiring.UTILITIES) + ".setField($0, \"" + name + "\", $1)";
      Catalog.Function setter =
          builder.helper(
              template, builder.table.parse("void"), "self", type.asType(), name, field.asType());
      setter.params.get(0).changes = true;
      setter.form = Catalog.Form.Call;
      setter.label = name;
      builder.add(setter);
    }
  }

  /** Says whether it gets a mock, and so needs nothing else. */
  boolean offer(DeclaredType wanted) {
    TypeElement element = (TypeElement) wanted.asElement();
    if (!users.containsKey(element) || !mocks.canMock(wanted) || !isOutOfReach(element)) {
      return false;
    }
    Samples samples =
        new Samples(builder, builder.names.packageOf(users.get(element).iterator().next()));
    List<ExecutableElement> called = mocks.called(new Mocks.Mock("$0", wanted), users.get(element));
    Catalog.Function maker = maker(wanted, called, samples);
    if (maker.value < 0) {
      return false;
    }
    Catalog.Type whole = builder.table.get(maker.value);
    int position = maker.value;
    maker.value = builder.table.enterApart(whole.name, whole.noun);
    builder.table.get(maker.value).supertypes.add(position);
    builder.table.get(maker.value).sharing = "Sink";
    if (!builder.add(maker)) {
      return false;
    }
    for (ExecutableElement method : called) {
      mocks
          .stubbings(new Mocks.Mock("$0", wanted), method, samples)
          .forEach(it -> offer(it, method, maker, samples));
    }
    if (Mocks.takeCommands(called)) {
      offerVerification(maker);
    }
    return true;
  }

  /**
   * Where Mockito's null would be no answer of a real one, a method of the test gives the others.
   */
  private Catalog.Function maker(
      DeclaredType type, List<ExecutableElement> called, Samples samples) {
    TypeElement element = (TypeElement) type.asElement();
    Mocks.Mock mock = new Mocks.Mock("made", type);
    List<String> answers =
        called.stream()
            .flatMap(it -> Stream.ofNullable(mocks.usualAnswer(mock, it, samples)))
            .toList();
    String name = "mock" + element.getSimpleName();
    boolean isPlain = answers.isEmpty() || !builder.names.claim(name);
    Catalog.Function maker =
        builder.helper(
            isPlain ? "mock(" + builder.names.spell(element) + ".class)" : name + "()", type);
    maker.form = Catalog.Form.Call;
    maker.label = "mock";
    maker.givesNull = true;
    if (!isPlain) {
      boolean mayThrow = called.stream().anyMatch(it -> !it.getThrownTypes().isEmpty());
      String body =
          String.join(
              "\n\t", mocks.declaration(mock), String.join("\n\t", answers), "return made;");
      maker.checked.addAll(mayThrow ? List.of("Exception") : List.of());
      maker.thunk = body;
      if (samples.giveTo(maker, body)) {
        maker.scope = Names.within(maker.scope, samples.scope());
      }
      maker.members.put(
          name,
          "private %s %s() %s{\n\t%s\n}"
              .formatted(
                  builder.names.spell(type), name, mayThrow ? "throws Exception " : "", body));
    }
    return maker;
  }

  /** Nothing of the project is one, or all that is does its work outside. */
  private boolean isOutOfReach(TypeElement type) {
    boolean isAbstract = type.getModifiers().contains(Modifier.ABSTRACT);
    if (!TypeTable.standardName(type.asType()).isEmpty()
        || type.getKind() == ElementKind.ANNOTATION_TYPE
        || Stream.of(Modifier.FINAL, Modifier.SEALED).anyMatch(type.getModifiers()::contains)) {
      return false;
    }
    if (builder.module.classes.find(beans.internalName(type)) == null) {
      return Beans.OUTWARD.matcher(beans.internalName(type)).matches();
    }
    return isAbstract
        ? builder.own.stream()
            .filter(it -> !it.getModifiers().contains(Modifier.ABSTRACT))
            .filter(it -> builder.generics.as(it.asType(), type) != null)
            .allMatch(beans::isOutward)
        : beans.isOutward(type);
  }

  private void offer(
      Mocks.Stubbing stubbing, ExecutableElement method, Catalog.Function maker, Samples samples) {
    Catalog.Function function = builder.helper(stubbing.template(), builder.table.parse("void"));
    builder.addSelf(function, maker.value);
    if (stubbing.argument() != null) {
      builder.addParam(function, stubbing.label(), stubbing.argument());
    }
    function.form = Catalog.Form.Call;
    function.label = stubbing.label();
    function.scope = Names.within(function.scope, maker.scope);
    function.checked.addAll(method.getThrownTypes().isEmpty() ? List.of() : List.of("Exception"));
    function.thunk = stubbing.template() + "; return null;";
    if (samples.giveTo(function, stubbing.template())) {
      function.scope = Names.within(function.scope, samples.scope());
    }
    builder.add(function);
  }

  private void offerVerification(Catalog.Function maker) {
    Catalog.Function calls = builder.helper("verify($0)", builder.table.parse("void"));
    builder.addSelf(calls, maker.value).changes = false;
    calls.value = builder.table.enterRecord("Calls", "calls", "calls");
    calls.form = Catalog.Form.Call;
    calls.label = "calls";
    calls.observer = "Text";
    calls.cost = Stubs.COST_OF_RECORD;
    calls.scope = maker.scope;
    calls.verifies = true;
    calls.thunk = READ_CALLS;
    builder.add(calls);
  }
}
