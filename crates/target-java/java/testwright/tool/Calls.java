package testwright.tool;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.TypeParameterElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.type.WildcardType;
import testwright.runtime.Kind;

/** Makes the functions that call one method or constructor. */
final class Calls {
  /** A parameter for any object is tried with so many of the classes that its method tests for. */
  private static final int MOST_TESTED_CLASSES = 6;

  private static final int DEPRECATED_COST = 5;

  private static final Pattern COMMANDS =
      Pattern.compile(
          "(set|add|put|remove|clear|reset|(un|de)?register|enable|disable|install|init|configure|use)([A-Z].*)?");

  /** These make no sense in a test, or only as a part of another call. */
  private static final Pattern UNCALLED =
      Pattern.compile("finalize|readResolve|writeReplace|.*\\$.*");

  private final Builder builder;
  private final Effects effects;
  private final Failures failures;
  private final SystemProperties properties;
  private final Predicate<List<Classes.Method>> threads;

  Calls(Builder builder) {
    this.builder = builder;
    effects = new Effects(builder.module.classes);
    failures = new Failures(builder);
    properties = new SystemProperties(builder);
    threads = builder.callers.leadingTo(ThreadStates.setters(builder.module)::contains, false);
  }

  /** Null for a method that nobody wrote, or that is a library's. */
  Sources.Declaration declaration(ExecutableElement method) {
    Sources.Declaration written =
        builder.module.sources.find(
            method.getEnclosingElement().toString(),
            method.getSimpleName().toString(),
            method.getParameters().stream().map(it -> it.asType().toString()));
    return written == null ? builder.module.borrowed.declaration(builder, method) : written;
  }

  List<String> parameterNames(ExecutableElement method) {
    Sources.Declaration source = declaration(method);
    return source == null
        ? method.getParameters().stream().map(it -> it.getSimpleName().toString()).toList()
        : source.parameters().stream().map(Sources.Parameter::name).toList();
  }

  /**
   * The owner is the type on which it is called. A helper has no item. Gives those that are new.
   */
  List<Catalog.Function> offer(DeclaredType owner, ExecutableElement method, Integer item) {
    int before = builder.catalog.functions.size();
    boolean isHidden = Names.NOWHERE.equals(builder.names.ownScope(method)) || isMain(method);
    if (!isHidden && !UNCALLED.matcher(method.getSimpleName()).matches()) {
      Map<Element, TypeMirror> outer =
          Generics.bindings(builder.generics.as(owner, method.getEnclosingElement()));
      Map<Element, TypeMirror> plainest = new HashMap<>(outer);
      if (builder.generics.choose(method.getTypeParameters(), plainest)) {
        new Call(owner, method, item, plainest).offer();
      }
      // A token, such as a class, says by itself what the variable is.
      for (TypeParameterElement variable : method.getTypeParameters()) {
        Map<Element, TypeMirror> open = new HashMap<>(outer);
        open.put(variable, builder.table.parse("?"));
        if (isGivenByToken(method, variable)
            && builder.generics.choose(method.getTypeParameters(), open)) {
          new Call(owner, method, item, open).offer();
        }
        for (TypeMirror proxied : builder.proxies.typesFor(method, variable)) {
          Map<Element, TypeMirror> bound = new HashMap<>(outer);
          bound.put(variable, proxied);
          if (builder.generics.choose(method.getTypeParameters(), bound)) {
            new Call(owner, method, item, bound).offer();
          }
        }
      }
    }
    return List.copyOf(builder.catalog.functions.subList(before, builder.catalog.functions.size()));
  }

  /** It shows nothing but its output, and may spend seconds on starting a framework. */
  static boolean isMain(ExecutableElement method) {
    return Members.isStatic(method)
        && method.toString().matches("main\\(java.lang.String(\\[]|\\.{3})\\)");
  }

  private static boolean isGivenByToken(ExecutableElement method, Element variable) {
    List<TypeMirror> users =
        typesOf(method).stream().filter(it -> Generics.mentions(it, variable)).toList();
    return users.size() == 1
        && users.get(0) instanceof DeclaredType token
        && token.asElement().getSimpleName().toString().matches("Class|Type[A-Z].*");
  }

  private static List<TypeMirror> typesOf(ExecutableElement method) {
    return method.getParameters().stream().map(Element::asType).toList();
  }

  /** One method, with a type for each of its variables. */
  private final class Call {
    private final DeclaredType owner;
    private final ExecutableElement method;
    private final Integer item;
    private final Map<Element, TypeMirror> bindings;
    private final String name;
    private final boolean isConstructor;
    private final List<TypeMirror> declared;
    private final List<Classes.Method> bodies;
    private final Effects.Summary summary;
    private final Sources.Declaration source;

    /** What stands before the dot, if anything does. An inner class needs its outer object. */
    private final TypeMirror receiver;

    /** The bit of the first parameter in the summary. */
    private final int firstBit;

    Call(
        DeclaredType owner,
        ExecutableElement method,
        Integer item,
        Map<Element, TypeMirror> bindings) {
      this.owner = owner;
      this.method = method;
      this.item = item;
      this.bindings = bindings;
      name = method.getSimpleName().toString();
      isConstructor = method.getKind() == ElementKind.CONSTRUCTOR;
      declared = typesOf(method).stream().map(it -> builder.generics.put(it, bindings)).toList();
      source = declaration(method);
      TypeMirror outer = owner.getEnclosingType() instanceof DeclaredType around ? around : null;
      receiver = isConstructor ? outer : Members.isStatic(method) ? null : owner;
      firstBit = (isConstructor ? 1 : 0) + (receiver == null ? 0 : 1);
      String parameters =
          typesOf(method).stream().map(builder::descriptor).collect(Collectors.joining());
      String descriptor =
          "("
              + (firstBit == 2 ? builder.descriptor(outer) : "")
              + parameters
              + ")"
              + builder.descriptor(method.getReturnType());
      bodies =
          builder.module.classes.callees(
              builder.binaryName(owner).replace('.', '/'), name, descriptor, receiver == owner);
      summary = effects.of(bodies);
    }

    void offer() {
      Map<Element, TypeMirror> around =
          Generics.bindings(builder.generics.as(owner, method.getEnclosingElement()));
      // Nothing can be passed for a type that is only known by its bounds.
      boolean takesUnknown =
          around.entrySet().stream()
              .filter(binding -> binding.getValue() instanceof WildcardType)
              .anyMatch(
                  it ->
                      isConstructor
                          || typesOf(method).stream()
                              .anyMatch(type -> Generics.mentions(type, it.getKey())));
      if (takesUnknown) {
        return;
      }
      TypeMirror text = builder.table.parse("String");
      if (is("equals", 1)) {
        Catalog.Function equality = function(List.of(owner));
        equality.role = "Equality";
        equality.raises = false;
        builder.add(equality);
      }
      builder.add(function(replacePlain(-1, text)));
      builder.upstreams.offerCalls(() -> function(replacePlain(-1, text)));
      properties
          .readBy(bodies)
          .forEach(key -> properties.offer(function(replacePlain(-1, text)), key));
      if (declared.stream().anyMatch(TypeTable::isPlain)) {
        offerWithOtherObjects();
      }
    }

    private void offerWithOtherObjects() {
      if (!is("equals", 1)
          && declared.stream()
              .anyMatch(it -> TypeTable.standardName(it).matches("Object|Number|CharSequence"))) {
        builder.add(function(declared));
      }
      summary.testedFor.entrySet().stream()
          .filter(test -> !test.getKey().startsWith("[") && builder.find(test.getKey()) != null)
          .limit(MOST_TESTED_CLASSES)
          .forEach(
              test -> {
                TypeElement tested = builder.find(test.getKey());
                Map<Element, TypeMirror> own = new HashMap<>();
                builder.generics.choose(tested.getTypeParameters(), own);
                builder.add(
                    function(
                        replacePlain(
                            test.getValue() >> firstBit,
                            builder.generics.put(tested.asType(), own))));
              });
    }

    /** The parameters, with this type for the plain ones among the bits, and texts for the rest. */
    private List<TypeMirror> replacePlain(long bits, TypeMirror other) {
      List<TypeMirror> types = new ArrayList<>(declared);
      TypeMirror text = builder.table.parse("String");
      for (int at = 0; at < types.size(); at++) {
        TypeMirror own = declared.get(at);
        for (TypeMirror candidate : List.of(text, (bits >> at & 1) == 0 ? text : other)) {
          if (TypeTable.isPlain(own) && builder.types.isSubtype(candidate, own)) {
            types.set(at, candidate);
          }
        }
      }
      return types;
    }

    private Catalog.Function function(List<TypeMirror> given) {
      TypeMirror value =
          isConstructor ? owner : nameable(builder.generics.put(method.getReturnType(), bindings));
      Catalog.Function function = builder.helper("", value);
      function.item = item;
      function.form = Catalog.Form.Call;
      function.label = isConstructor ? "new" : name;
      function.scope = Names.within(function.scope, builder.names.ownScope(method));
      function.scope = Names.within(function.scope, builder.names.scope(owner));
      if (receiver != null) {
        builder.addParam(function, isConstructor ? "outer" : "self", receiver).changes =
            changes(firstBit - 1);
      }
      for (int at = 0; at < given.size(); at++) {
        addParam(function, at, given.get(at));
      }
      spell(function);
      if (function.value >= 0 && function.params.stream().allMatch(it -> it.ty >= 0)) {
        failures.describe(function, method, bindings, source, bodies);
        classify(function);
      }
      return function;
    }

    private void addParam(Catalog.Function function, int at, TypeMirror type) {
      Sources.Parameter own =
          source == null ? new Sources.Parameter("", false) : source.parameters().get(at);
      Catalog.Param param = builder.addParam(function, own.name(), type);
      if (param.ty < 0 || Names.NOWHERE.equals(builder.names.scope(declared.get(at)))) {
        param.ty = -1;
        return;
      }
      Catalog.Type described = builder.table.get(param.ty);
      param.mirror = declared.get(at);
      param.declared = builder.names.spell(param.mirror);
      param.rivals = Overloads.rivals(builder, owner, method, at);
      boolean isOpen = type instanceof ArrayType || !described.sharing.equals("Never");
      param.changes = isOpen && changes(firstBit + at);
      param.isNullable =
          !type.getKind().isPrimitive()
              && (own.isNullable() || (summary.comparedWithNull >> firstBit + at & 1) != 0);
      if (method.isVarArgs() && at == declared.size() - 1 && !param.changes) {
        Overloads.markSpread(builder, owner, method, param);
      }
    }

    private boolean changes(int bit) {
      boolean isOfLibrary = bodies.stream().allMatch(it -> it.node().instructions.size() == 0);
      return isOfLibrary
          ? bit == 0
              && !isConstructor
              && receiver != null
              && (Effects.CHANGING.matcher(name).matches()
                  || method.getReturnType().getKind() == TypeKind.VOID)
          : (summary.changed >> bit & 1) != 0;
    }

    private void spell(Catalog.Function function) {
      int first = receiver == null ? 0 : 1;
      String arguments =
          IntStream.range(first, function.params.size())
              .mapToObj(at -> "$" + at)
              .collect(Collectors.joining(", ", "(", ")"));
      TypeElement element = (TypeElement) owner.asElement();
      List<? extends TypeParameterElement> variables =
          isConstructor ? element.getTypeParameters() : method.getTypeParameters();
      List<TypeMirror> chosen = variables.stream().map(bindings::get).toList();
      if (function.value < 0
          || chosen.stream()
              .anyMatch(it -> it == null || Names.NOWHERE.equals(builder.names.scope(it)))) {
        function.value = -1;
        return;
      }
      String witness =
          chosen.stream().anyMatch(WildcardType.class::isInstance)
              ? ""
              : builder.names.arguments(chosen);
      if (isConstructor) {
        String start =
            receiver == null
                ? "new " + builder.names.spell(element)
                : "$0.new " + element.getSimpleName();
        function.template = start + (witness.isEmpty() ? "" : "<>") + arguments;
        function.exact = witness.isEmpty() ? null : start + witness + arguments;
      } else {
        String start = (receiver == null ? builder.names.spell(element) : "$0") + ".";
        function.template = start + name + arguments;
        function.exact = witness.isEmpty() ? null : start + witness + name + arguments;
      }
      function.infers =
          variables.stream()
              .allMatch(
                  it -> typesOf(method).stream().anyMatch(type -> Generics.mentions(type, it)));
    }

    private void classify(Catalog.Function function) {
      Kind kind = builder.table.get(function.value).kind;
      boolean isHidden = kind == Kind.OPAQUE || kind == Kind.PLAIN;
      boolean onlyLooks =
          receiver == owner && declared.isEmpty() && !function.params.get(0).changes;
      function.chains =
          receiver == owner
              && summary.returned == 1
              && !summary.givesOther
              && function.params.get(0).changes;
      function.keepsThreadState = threads.test(bodies);
      function.endsLines = builder.texts.endsLines.test(bodies);
      function.isNullable = isHidden && !isConstructor;
      function.givesNull =
          isConstructor && Collaborators.injectedFields(owner.asElement()).findAny().isPresent();
      function.isCommand =
          !isConstructor
              && (COMMANDS.matcher(name).matches() || receiver == null && kind == Kind.VOID);
      if (isDeprecated()) {
        function.cost = DEPRECATED_COST;
      }
      if (is("hashCode", 0)) {
        // The number itself is nobody's promise.
        function.template = "$0.hashCode() == $1.hashCode()";
        function.value = builder.table.enter(builder.table.parse("boolean"));
        function.role = "SameHash";
        function.raises = false;
        builder.addParam(function, "other", owner);
      } else if (is("compareTo", 1)
          || is("compare", 2) && builder.table.argumentsAs(owner, "Comparator") != null) {
        function.template =
            kind == Kind.INT
                ? builder.names.adapt("Integer.signum(") + function.template + ")"
                : function.template;
        if (is("compareTo", 1)
            && kind == Kind.INT
            && function.params.get(1).ty == function.params.get(0).ty) {
          function.role = Contracts.mayTieUnequal(builder, source) ? "LooseOrder" : "Order";
        }
      } else if (onlyLooks && kind != Kind.VOID && kind != Kind.OPAQUE) {
        function.observer = name.equals("toString") ? builder.texts.kindOf(owner) : "Getter";
      }
    }

    private boolean isDeprecated() {
      return builder.elements.isDeprecated(method)
          || builder.elements.isDeprecated(owner.asElement());
    }

    private boolean is(String wanted, int parameters) {
      return name.equals(wanted) && declared.size() == parameters && receiver == owner;
    }

    /** A result of a private class is held as the nearest supertype that a test can name. */
    private TypeMirror nameable(TypeMirror type) {
      return type.getKind() == TypeKind.DECLARED
          ? builder
              .ancestors((DeclaredType) type)
              .filter(it -> !Names.NOWHERE.equals(builder.names.scope(it)))
              .findFirst()
              .map(TypeMirror.class::cast)
              .orElse(type)
          : type;
    }
  }
}
