package testwright.tool;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.AnnotationMirror;
import javax.lang.model.element.AnnotationValue;
import javax.lang.model.element.Element;

/** Reads annotations by their simple names, which stay when a library changes its packages. */
final class Annotations {
  private Annotations() {}

  static String name(AnnotationMirror annotation) {
    return annotation.getAnnotationType().asElement().getSimpleName().toString();
  }

  /** The first whose name matches, or null. */
  static AnnotationMirror find(Element element, String pattern) {
    return element.getAnnotationMirrors().stream()
        .filter(it -> name(it).matches(pattern))
        .findFirst()
        .orElse(null);
  }

  static boolean has(Element element, String pattern) {
    return find(element, pattern) != null;
  }

  /** Also through the annotations of its annotations. */
  static boolean inherits(Element element, String name) {
    return inherits(element, name, new HashSet<>());
  }

  /** What is written for the members whose names match. The annotation may be null. */
  static List<String> values(AnnotationMirror annotation, String pattern) {
    return Stream.ofNullable(annotation)
        .flatMap(it -> it.getElementValues().entrySet().stream())
        .filter(member -> member.getKey().getSimpleName().toString().matches(pattern))
        .flatMap(member -> texts(member.getValue()))
        .toList();
  }

  static String value(AnnotationMirror annotation, String pattern, String otherwise) {
    return values(annotation, pattern).stream().findFirst().orElse(otherwise);
  }

  private static Stream<String> texts(AnnotationValue value) {
    return value.getValue() instanceof List<?> all
        ? all.stream().flatMap(it -> texts((AnnotationValue) it))
        : Stream.of(value.getValue().toString());
  }

  private static boolean inherits(Element element, String name, Set<Element> seen) {
    return has(element, name)
        || element.getAnnotationMirrors().stream()
            .map(it -> it.getAnnotationType().asElement())
            .anyMatch(it -> seen.add(it) && inherits(it, name, seen));
  }
}
