package testwright.tool;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import javax.lang.model.element.AnnotationMirror;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import testwright.tool.CommandLines.Line;
import testwright.tool.CommandLines.Word;

/** Reads the subcommands, options and operands of a program from picocli's annotations. */
final class Picocli {
  /** An option with its value, or an operand. */
  private record Argument(String name, List<Word> words, boolean isRequired, String place) {}

  private static final int MOST_PAIRS = 21;
  private static final int DEEPEST_COMMAND = 3;

  private final Builder builder;
  private final List<Line> lines = new ArrayList<>();

  Picocli(Builder builder) {
    this.builder = builder;
  }

  /** The commands that are no subcommand, and that a test can make. */
  static List<TypeElement> roots(Builder builder) {
    List<TypeElement> all =
        builder.own.stream()
            .filter(it -> String.valueOf(command(it)).startsWith("@picocli."))
            .toList();
    List<String> below = all.stream().flatMap(Picocli::subcommands).toList();
    return all.stream()
        .filter(
            it -> !below.contains(it.toString()) && !it.getModifiers().contains(Modifier.ABSTRACT))
        .filter(
            it ->
                ElementFilter.constructorsIn(it.getEnclosedElements()).stream()
                    .filter(own -> !own.getModifiers().contains(Modifier.PRIVATE))
                    .anyMatch(own -> own.getParameters().isEmpty()))
        .toList();
  }

  /** Each command alone, with each of its options, and with some pairs of them. */
  List<Line> lines(TypeElement root) {
    read(root, List.of());
    return lines;
  }

  private void read(TypeElement type, List<String> path) {
    for (Element member : members(type).toList()) {
      if (member instanceof ExecutableElement method && command(method) != null) {
        add(below(path, method), method, arguments(method.getParameters().stream()));
      }
    }
    members(type)
        .filter(it -> it.toString().matches("(call|run)\\(\\)"))
        .findFirst()
        .ifPresent(it -> add(path, (ExecutableElement) it, arguments(members(type))));
    subcommands(type)
        .map(builder.elements::getTypeElement)
        .filter(it -> builder.own.contains(it) && path.size() < DEEPEST_COMMAND)
        .forEach(it -> read(it, below(path, it)));
  }

  private void add(List<String> path, ExecutableElement method, List<Argument> all) {
    List<Argument> optional = all.stream().filter(it -> !it.isRequired()).toList();
    List<List<Argument>> choices = new ArrayList<>(List.of(List.of()));
    optional.forEach(it -> choices.add(List.of(it)));
    for (int second = 0; second < optional.size(); second++) {
      for (int first = 0;
          first < second && choices.size() <= optional.size() + MOST_PAIRS;
          first++) {
        choices.add(List.of(optional.get(first), optional.get(second)));
      }
    }
    for (List<Argument> chosen :
        builder.members.item(method) == null ? List.<List<Argument>>of() : choices) {
      Stream<Word> words =
          all.stream()
              .filter(it -> it.isRequired() || chosen.contains(it))
              .sorted(Comparator.comparing(Argument::place))
              .flatMap(it -> it.words().stream());
      String label = path.isEmpty() ? "main" : String.join("_", path);
      if (!chosen.isEmpty()) {
        label += "_with_" + String.join("_and_", chosen.stream().map(Argument::name).toList());
      }
      lines.add(
          new Line(
              Stream.concat(path.stream().map(it -> new Word(it, null)), words).toList(),
              method,
              label));
    }
  }

  private List<Argument> arguments(Stream<? extends Element> places) {
    List<Argument> all = new ArrayList<>();
    for (Element place : places.toList()) {
      TypeMirror type =
          place instanceof ExecutableElement setter && !setter.getParameters().isEmpty()
              ? setter.getParameters().get(0).asType()
              : place.asType();
      AnnotationMirror option = Annotations.find(place, "Option");
      AnnotationMirror operand = Annotations.find(place, "Parameters");
      Word value = new Word(nameOf(place), valueOf(type));
      if (option != null
          && Annotations.values(option, "(usage|version)Help|interactive").isEmpty()) {
        String name =
            Annotations.values(option, "names").stream()
                .max(Comparator.comparing(String::length))
                .orElse("");
        boolean isFlag = value.type().toString().matches("boolean|java.lang.Boolean");
        List<Word> words =
            isFlag ? List.of(new Word(name, null)) : List.of(new Word(name, null), value);
        all.add(
            new Argument(
                name, words, Annotations.value(option, "required", "").equals("true"), ""));
      } else if (operand != null) {
        boolean isRequired = !Annotations.value(operand, "arity", "").startsWith("0");
        all.add(
            new Argument(
                value.text(),
                List.of(value),
                isRequired,
                Annotations.value(operand, "index", "9")));
      } else if (Annotations.has(place, "Mixin|ArgGroup")
          && builder.types.asElement(type) instanceof TypeElement group
          && builder.own.contains(group)) {
        arguments(members(group))
            .forEach(
                it ->
                    all.add(
                        new Argument(
                            it.name(),
                            it.words(),
                            it.isRequired() && Annotations.has(place, "Mixin"),
                            it.place())));
      }
    }
    return all;
  }

  private String nameOf(Element place) {
    return place.getEnclosingElement() instanceof ExecutableElement method
        ? builder.members.calls().parameterNames(method).get(method.getParameters().indexOf(place))
        : place.getSimpleName().toString();
  }

  /** The type of a value whose text picocli reads as one of this type, or as an element of it. */
  private TypeMirror valueOf(TypeMirror type) {
    String name = TypeTable.standardName(type);
    if (type instanceof ArrayType array) {
      return valueOf(array.getComponentType());
    }
    if (name.matches("List|Set|Collection|Optional") && !Generics.parts(type).isEmpty()) {
      return valueOf(builder.generics.upper(Generics.parts(type).get(0)));
    }
    boolean isOwnText =
        type.getKind().isPrimitive()
            || name.matches("Boolean|Integer|Long|Double|BigDecimal|LocalDate|Duration|Charset")
            || type instanceof DeclaredType it && it.asElement().getKind() == ElementKind.ENUM;
    return isOwnText ? type : builder.table.parse(name.matches("Path|File") ? "Path" : "String");
  }

  private Stream<? extends Element> members(TypeElement type) {
    return builder
        .ancestors((DeclaredType) type.asType())
        .map(DeclaredType::asElement)
        .filter(builder.own::contains)
        .distinct()
        .flatMap(it -> it.getEnclosedElements().stream())
        .filter(it -> !(it instanceof TypeElement));
  }

  private static List<String> below(List<String> path, Element command) {
    String name = Annotations.value(command(command), "name", command.getSimpleName().toString());
    return Stream.concat(path.stream(), Stream.of(name)).toList();
  }

  private static Stream<String> subcommands(TypeElement type) {
    return Annotations.values(command(type), "subcommands").stream();
  }

  private static AnnotationMirror command(Element element) {
    return Annotations.find(element, "Command");
  }
}
