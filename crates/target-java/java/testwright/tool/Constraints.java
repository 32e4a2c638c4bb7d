package testwright.tool;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.lang.model.element.AnnotationMirror;

/** Gives the values on either side of what Bean Validation's annotations ask of a member. */
final class Constraints {
  /** A test would be mostly its text. */
  private static final int LONGEST_TEXT = 60;

  private final Documents.Member member;
  private final List<Catalog.Limit> limits = new ArrayList<>();

  private Constraints(Documents.Member member) {
    this.member = member;
  }

  static List<Catalog.Limit> of(Documents.Member member) {
    Constraints constraints = new Constraints(member);
    member.places().stream()
        .flatMap(it -> it.getAnnotationMirrors().stream())
        .forEach(constraints::add);
    return constraints.limits.stream().distinct().toList();
  }

  private void add(AnnotationMirror annotation) {
    boolean isText = TypeTable.standardName(member.type()).equals("String");
    switch (Annotations.name(annotation) + (isText ? " text" : "")) {
      case "NotNull", "NotNull text", "NotEmpty" -> refuse(null, "without_#");
      case "NotBlank text", "NotEmpty text" -> refuse("\"\"", "with_empty_#");
      case "Email text" -> refuse("\"not an address\"", "with_malformed_#");
      case "Pattern text" -> refuse("\"?\"", "with_malformed_#");
      case "Positive" -> refuse("0", "with_zero_#");
      case "PositiveOrZero" -> refuse("-1", "with_negative_#");
      case "Min" ->
          numbers(annotation, "value").forEach(it -> refuse(it - 1 + "", "with_#_below_" + it));
      case "Max" -> numbers(annotation, "value").forEach(this::addMost);
      case "Size text", "Length text" -> {
        numbers(annotation, "min")
            .filter(it -> it > 0 && it <= LONGEST_TEXT)
            .forEach(it -> refuse(text(it - 1), "with_too_short_#"));
        numbers(annotation, "max")
            .filter(it -> it >= 0 && it <= LONGEST_TEXT)
            .forEach(it -> refuse(text(it + 1), "with_too_long_#"));
      }
      default -> {}
    }
  }

  private void addMost(long most) {
    refuse(most + 1 + "", "with_#_above_" + most);
    limits.add(new Catalog.Limit(member.name(), most + "", true, named("with_#_at_" + most)));
  }

  private void refuse(String json, String words) {
    limits.add(new Catalog.Limit(member.name(), json, false, named(words)));
  }

  private String named(String words) {
    return words.replace("#", member.name());
  }

  private static Stream<Long> numbers(AnnotationMirror annotation, String name) {
    return Annotations.values(annotation, name).stream().map(Long::valueOf);
  }

  private static String text(long length) {
    return '"' + "a".repeat((int) length) + '"';
  }
}
