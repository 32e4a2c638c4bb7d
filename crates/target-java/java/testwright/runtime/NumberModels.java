package testwright.runtime;

import java.util.List;

/** What the probes, the boxes and the JDK's functions of integers and characters give, as terms. */
final class NumberModels {
  private NumberModels() {}

  /** Null if it has no model. */
  static Term of(Invocation call, boolean hasFloats) {
    if (call.name.equals("ordinal") && call.operands[0] instanceof Enum) {
      return Heap.tag(call.term(0), call.operands[0]).apply('-', 1).resize(Integer.SIZE, false);
    }
    return switch (call.owner) {
      case "Shadow" -> ofMerging(call, hasFloats);
      case "Probe" -> hasFloats ? null : ofProbe(call);
      case "Operands" ->
          call.name.equals("longs") && !hasFloats ? ofNumbers(call, "compare") : null;
      case "Boolean",
          "Character",
          "Byte",
          "Short",
          "Integer",
          "Long",
          "Float",
          "Double",
          "Number",
          "Math",
          "StrictMath" ->
          ofBoxes(call, hasFloats);
      default -> null;
    };
  }

  /** The relations count from 0 as their opcodes do. */
  static Term relate(int relation, Term a, Term b) {
    Term holds = relation < 2 ? a.equal(b) : relation < 4 ? a.less(b) : b.less(a);
    return relation % 2 == 0 ? holds : holds.not();
  }

  /** For ASCII, as are the other models of characters. */
  static Term inCase(Term character, boolean isUpper) {
    Term changes = isUpper ? character.within('a', 'z') : character.within('A', 'Z');
    return changes.choose(character.apply('^', 'a' - 'A'), character);
  }

  private static Term ofMerging(Invocation call, boolean hasFloats) {
    Term jumps = relate(1, call.number(0), Term.constant(Integer.SIZE, 0));
    if (call.name.equals("select")) {
      return hasFloats ? null : jumps.choose(call.number(1), call.number(2));
    }
    int region = (Integer) call.operands[1];
    Shadow.branch(~region, region, jumps, true, hasFloats);
    return hasFloats ? null : call.number(0);
  }

  private static Term ofProbe(Invocation call) {
    if (Probe.RELATIONS.contains(call.name)) {
      return relate(Probe.RELATIONS.indexOf(call.name), call.number(0), call.number(1)).asFlag();
    }
    Term same = Shadow.same(call.term(0), call.operands[0], call.term(1), call.operands[1]);
    return (call.name.equals("same") ? same : same.not()).asFlag();
  }

  private static Term ofBoxes(Invocation call, boolean hasFloats) {
    Object first = call.operands[0];
    if (call.name.endsWith("Value")) {
      Term term = Heap.unbox(first);
      if (term == null || term == Term.FLOATING || call.has("()F") || call.has("()D")) {
        return term == null ? null : Term.FLOATING;
      }
      return term.resize(call.has("()J") ? Long.SIZE : Integer.SIZE, true);
    }
    if (call.name.matches("equals|compareTo") && first.getClass().isInstance(call.operands[1])) {
      Term a = Heap.number(Heap.unbox(first), first);
      Term b = Heap.number(Heap.unbox(call.operands[1]), call.operands[1]);
      return Heap.isFloat(first)
          ? null
          : call.name.equals("equals") ? a.equal(b).asFlag() : a.compare(b);
    }
    boolean takesIntegers =
        List.of("(I", "(J", "(C", "(S", "(B", "(Z").stream().anyMatch(call::has);
    if (call.name.equals("valueOf")) {
      return takesIntegers || hasFloats ? call.term(0) : null;
    }
    if (!takesIntegers
        || hasFloats
        || !(call.operands[call.operands.length - 1] instanceof Number)) {
      return null;
    }
    return call.owner.equals("Character") ? ofCharacter(call) : ofNumbers(call, call.name);
  }

  private static Term ofNumbers(Invocation call, String name) {
    Term a = call.number(0);
    Term b = call.number(Math.min(1, call.operands.length - 1)).resize(a.width, true);
    int own =
        call.owner.equals("Byte") ? Byte.SIZE : call.owner.equals("Short") ? Short.SIZE : a.width;
    return switch (name) {
      case "compare" -> a.compare(b);
      case "compareUnsigned" ->
          a.apply('^', 1L << a.width - 1).compare(b.apply('^', 1L << a.width - 1));
      case "signum" -> a.compare(a.like(0));
      case "min" -> a.less(b).choose(a, b);
      case "max" -> a.less(b).choose(b, a);
      case "abs" -> a.less(a.like(0)).choose(a.like(0).apply('-', a), a);
      case "sum", "addExact" -> a.apply('+', b);
      case "subtractExact" -> a.apply('-', b);
      case "multiplyExact" -> a.apply('*', b);
      case "floorMod" -> a.apply('%', b).apply('+', b).apply('%', b);
      case "toIntExact" -> a.resize(Integer.SIZE, false);
      case "toUnsignedInt" -> a.resize(own, false).resize(Integer.SIZE, false);
      case "toUnsignedLong" -> a.resize(own, false).resize(Long.SIZE, false);
      case "rotateLeft" -> rotated(a, Trace.pin(b) & a.width - 1);
      case "rotateRight" -> rotated(a, -Trace.pin(b) & a.width - 1);
      case "reverseBytes" -> reversed(a.resize(own, false), Byte.SIZE).resize(a.width, true);
      case "reverse" -> reversed(a, 1);
      case "bitCount" -> bitCount(a);
      default -> null;
    };
  }

  private static Term ofCharacter(Invocation call) {
    Term character = call.number(0);
    if (character.value >= 0x80) {
      return null;
    }
    Term digit = character.within('0', '9');
    Term letter = character.apply('|', 'a' - 'A').within('a', 'z');
    Term term =
        switch (call.name) {
          case "isDigit" -> digit;
          case "isLetter", "isAlphabetic" -> letter;
          case "isLetterOrDigit" -> letter.apply('|', digit);
          case "isUpperCase" -> character.within('A', 'Z');
          case "isLowerCase" -> character.within('a', 'z');
          case "isWhitespace" ->
              character.within('\t', '\r').apply('|', character.within(0x1c, ' '));
          case "toUpperCase", "toLowerCase" -> inCase(character, call.name.equals("toUpperCase"));
          case "digit", "getNumericValue" -> {
            Term place = character.apply('|', 'a' - 'A').apply('-', 'a' - 10);
            Term none = character.like(-1);
            Term worth = digit.choose(character.apply('-', '0'), letter.choose(place, none));
            yield call.operands.length == 1
                ? worth
                : worth.less(call.number(1)).choose(worth, none);
          }
          default -> null;
        };
    if (term != null) {
      Trace.require(character.within(0, 0x7f));
    }
    return term != null && term.width == 1 ? term.asFlag() : term;
  }

  private static Term rotated(Term term, int bits) {
    int rest = term.width - bits;
    return bits == 0 ? term : term.extract(0, rest).concat(term.extract(rest, bits));
  }

  private static Term reversed(Term term, int unit) {
    Term result = term.extract(0, unit);
    for (int low = unit; low < term.width; low += unit) {
      result = result.concat(term.extract(low, unit));
    }
    return result;
  }

  private static Term bitCount(Term term) {
    Term count = Term.constant(Integer.SIZE, 0);
    for (int bit = 0; bit < term.width; bit++) {
      count = count.apply('+', term.extract(bit, 1).resize(Integer.SIZE, false));
    }
    return count;
  }
}
