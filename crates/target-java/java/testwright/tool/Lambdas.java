package testwright.tool;

import java.util.List;
import java.util.Map;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;

/** Offers a few plain lambdas for an interface with one method. */
final class Lambdas {
  private static final List<String> PARAMETERS = List.of("a", "b", "c", "d", "e");

  /** They have one method, but stand for a thing and not for a function. */
  private static final String THINGS =
      "Iterable|Comparable|Closeable|AutoCloseable|Flushable|Readable";

  private final Builder builder;

  Lambdas(Builder builder) {
    this.builder = builder;
  }

  void offer(DeclaredType wanted) {
    TypeElement element = (TypeElement) wanted.asElement();
    DeclaredType type = builder.generics.withoutWildcards(wanted);
    List<ExecutableElement> methods = Stubs.abstractMethods(builder, element);
    if (!element.getKind().isInterface()
        || element.getModifiers().contains(Modifier.SEALED)
        || TypeTable.standardName(type).matches(THINGS)
        || methods.size() != 1
        || methods.get(0).getParameters().size() > PARAMETERS.size()) {
      return;
    }
    ExecutableElement method = methods.get(0);
    Map<Element, TypeMirror> bindings =
        Generics.bindings(builder.generics.as(type, method.getEnclosingElement()));
    List<TypeMirror> inputs =
        method.getParameters().stream()
            .map(it -> builder.generics.put(it.asType(), bindings))
            .toList();
    if (TypeTable.standardName(type).equals("Comparator")
        && builder.table.argumentsAs(inputs.get(0), "Comparable") != null) {
      offerOrders(type, inputs.get(0));
    } else if (method.getTypeParameters().isEmpty()) {
      new Signature(type, inputs, builder.generics.put(method.getReturnType(), bindings)).offer();
    }
  }

  private void offerOrders(DeclaredType type, TypeMirror compared) {
    for (String order : List.of("naturalOrder", "reverseOrder")) {
      String owner = builder.names.adapt("Comparator.");
      Catalog.Function function = builder.helper(owner + order + "()", type);
      function.exact =
          function.value < 0
              ? null
              : owner + builder.names.arguments(List.of(compared)) + order + "()";
      function.form = Catalog.Form.Constant;
      function.label = order;
      builder.add(function);
    }
  }

  private final class Signature {
    private final DeclaredType type;
    private final List<TypeMirror> inputs;
    private final TypeMirror output;
    private final List<String> names;

    Signature(DeclaredType type, List<TypeMirror> inputs, TypeMirror output) {
      this.type = type;
      this.inputs = inputs;
      this.output = output;
      names = inputs.size() == 1 ? List.of("it") : PARAMETERS.subList(0, inputs.size());
    }

    void offer() {
      if (output.getKind() == TypeKind.VOID) {
        offerRecorder();
        return;
      }
      add("$0", "result", output);
      for (int at = 0; at < inputs.size(); at++) {
        if (builder.types.isAssignable(inputs.get(at), output)) {
          add(names.get(at));
        }
      }
      boolean takesText =
          !inputs.isEmpty() && TypeTable.standardName(inputs.get(0)).equals("String");
      boolean isTest = builder.types.isAssignable(output, builder.table.parse("boolean"));
      if (isTest && inputs.size() == 2 && !inputs.get(0).getKind().isPrimitive()) {
        add("a.equals(b)");
      } else if (isTest && takesText) {
        add(names.get(0) + ".isEmpty()");
      } else if (takesText && builder.types.isAssignable(builder.table.parse("String"), output)) {
        add(inputs.size() == 2 ? "a + b" : "\"<\" + " + names.get(0) + " + \">\"");
      }
    }

    /** It writes down what it is given, in a builder that the test reads afterwards. */
    private void offerRecorder() {
      add("{}");
      StringBuilder body = new StringBuilder("$0");
      for (int at = 0; at < inputs.size(); at++) {
        if (Views.hasOwnText(builder, inputs.get(at))) {
          body.append(".append(").append(names.get(at)).append(")");
        }
      }
      add(
          body + (body.length() > 2 ? ".append(';')" : ".append(\"called;\")"),
          "calls",
          builder.table.parse("StringBuilder"));
    }

    private void add(String body, Object... parameters) {
      String start = inputs.size() == 1 ? names.get(0) : "(" + String.join(", ", names) + ")";
      Catalog.Function lambda = builder.helper(start + " -> " + body, type, parameters);
      lambda.form = Catalog.Form.Lambda;
      lambda.label = "lambda";
      lambda.mentions = names;
      builder.add(lambda);
    }
  }
}
