package testwright.runtime;

import java.util.Arrays;

/** What the JDK's methods of texts and arrays give, as terms. No length is symbolic. */
final class TextModels {
  /** The term of a call whose result is no primitive, or depends on no input. */
  private static final Term DONE = Term.TRUE;

  /** No {@code long} has more. */
  private static final int MOST_DIGITS = 19;

  /** A longer text is not searched or hashed symbolically. */
  private static final int LONGEST = 256;

  private TextModels() {}

  /** After the call. Null if it has no model. */
  static Term of(Invocation call, Object result) {
    Object[] operands = call.operands;
    switch (call.owner + "." + call.name) {
      case "System.arraycopy" -> {
        Heap.copy(operands[0], pin(call, 1), operands[2], pin(call, 3), pin(call, 4));
        return DONE;
      }
      case "Arrays.copyOf", "Arrays.copyOfRange" -> {
        return copied(operands[0], call.name.equals("copyOf") ? 0 : pin(call, 1), result);
      }
      case "String.<init>", "StringBuilder.<init>", "String.valueOf", "Character.toString" -> {
        return made(call, result);
      }
      case "StringBuilder.append" -> {
        Term[] added = operands.length == 2 ? characters(call, 1, call.has("(C)")) : null;
        return added == null ? null : put(result, Heap.length(result) - added.length, added);
      }
      default -> {
        if (call.owner.equals("StringConcatFactory")) {
          return joined(call, (String) result);
        } else if (call.name.equals("clone") && result.getClass().isArray()) {
          return copied(operands[0], 0, result);
        }
        boolean isOfText = call.owner.matches("String|StringBuilder|CharSequence|Object");
        return isOfText && isText(operands[0]) ? ofText(call, result) : null;
      }
    }
  }

  /** Before the call, since it may throw. Null if it parses no integer from an input. */
  static Term parse(Invocation call) {
    if (!call.owner.matches("Byte|Short|Integer|Long")
        || !(call.operands[0] instanceof String text && Heap.isSymbolic(text))
        || call.operands.length > 1 && !call.operands[1].equals(10)) {
      return null;
    }
    Term[] characters = Heap.elements(text);
    boolean isNegative = Trace.decide("sign", characters[0].equal(characters[0].like('-')));
    Term number = Term.constant(Long.SIZE, 0);
    Term areDigits = Term.TRUE;
    for (int at = isNegative ? 1 : 0; at < characters.length; at++) {
      areDigits = areDigits.apply('&', characters[at].within('0', '9'));
      number =
          number.apply('*', 10).apply('+', characters[at].apply('&', 15).resize(Long.SIZE, false));
    }
    int bits = Byte.SIZE << Arrays.asList("Byte", "Short", "Integer", "Long").indexOf(call.owner);
    int magnitude = bits < Long.SIZE && call.name.contains("Unsigned") ? bits : bits - 1;
    if (!Trace.decide("digits", areDigits)
        || characters.length > MOST_DIGITS + (isNegative ? 1 : 0)
        || !Trace.decide("range", number.below(number.like(1L << magnitude)))) {
      return null;
    }
    number = isNegative ? number.like(0).apply('-', number) : number;
    return number.resize(Math.max(bits, Integer.SIZE), false);
  }

  private static Term ofText(Invocation call, Object result) {
    Object text = call.operands[0];
    switch (call.name) {
      case "length", "isEmpty" -> {
        return DONE;
      }
      case "charAt", "codePointAt" -> {
        Trace.require(call.number(1).below(call.number(1).like(Heap.length(text))));
        return Heap.element(text, call.number(1));
      }
      case "toString", "toCharArray", "getBytes" -> {
        return Heap.length(result) == Heap.length(text) ? copied(text, 0, result) : null;
      }
      case "substring", "subSequence" -> {
        pin(call, call.operands.length - 1);
        return copied(text, pin(call, 1), result);
      }
      default -> {
        return text instanceof String string && string.length() <= LONGEST
            ? ofString(call, string, Heap.elements(string), result)
            : null;
      }
    }
  }

  private static Term ofString(Invocation call, String text, Term[] own, Object result) {
    if (call.operands.length > 1 && !call.name.endsWith("Case") || call.name.startsWith("equals")) {
      Term[] part = characters(call, 1, call.has("(I"));
      return part == null ? null : withPart(call, own, part, result);
    }
    switch (call.name) {
      case "hashCode" -> {
        Term zero = Term.constant(Integer.SIZE, 0);
        return Arrays.stream(own).reduce(zero, (hash, it) -> hash.apply('*', 31).apply('+', it));
      }
      case "toUpperCase", "toLowerCase" -> {
        return put(result, 0, inCase(own, call.name.equals("toUpperCase")));
      }
      case "trim", "strip" -> {
        int start = 0;
        while (start < own.length && Trace.decide("blank", own[start].within(0, ' '))) {
          start++;
        }
        for (int end = own.length;
            end > start && Trace.decide("blank", own[end - 1].within(0, ' ')); ) {
          end--;
        }
        return copied(text, start, result);
      }
      default -> {
        return null;
      }
    }
  }

  private static Term withPart(Invocation call, Term[] own, Term[] part, Object result) {
    int spare = own.length - part.length;
    boolean hasStart = call.operands.length == 3 && call.operands[2] instanceof Integer;
    return switch (call.name) {
      case "equals", "contentEquals" -> spare == 0 ? holdsAt(own, part, 0).asFlag() : DONE;
      case "equalsIgnoreCase" ->
          spare == 0 ? holdsAt(inCase(own, false), inCase(part, false), 0).asFlag() : DONE;
      case "startsWith" -> holdsAt(own, part, hasStart ? pin(call, 2) : 0).asFlag();
      case "endsWith" -> holdsAt(own, part, spare).asFlag();
      case "contains" ->
          indexOf(own, part, 0, 1).less(Term.constant(Integer.SIZE, 0)).not().asFlag();
      case "indexOf" -> indexOf(own, part, hasStart ? Math.max(0, pin(call, 2)) : 0, 1);
      case "lastIndexOf" ->
          indexOf(own, part, hasStart ? Math.min(spare, pin(call, 2)) : spare, -1);
      case "concat" -> put(result, 0, own).apply('&', put(result, own.length, part));
      case "split" -> split(call, own, (String[]) result);
      default -> null;
    };
  }

  /** Only where the pattern stands for one character. */
  private static Term split(Invocation call, Term[] own, String[] pieces) {
    String pattern = (String) call.operands[1];
    if (!pattern.matches("[^.$|()\\[{^?*+\\\\]|\\\\\\p{Punct}")) {
      return null;
    }
    for (Term character : own) {
      Trace.decide("split", character.equal(character.like(pattern.charAt(pattern.length() - 1))));
    }
    for (int at = 0, start = 0; at < pieces.length; start += pieces[at++].length() + 1) {
      copied(call.operands[0], start, pieces[at]);
    }
    return DONE;
  }

  private static Term indexOf(Term[] own, Term[] part, int start, int stride) {
    Term index = Term.constant(Integer.SIZE, start);
    return start < 0 || start + part.length > own.length
        ? index.like(-1)
        : holdsAt(own, part, start).choose(index, indexOf(own, part, start + stride, stride));
  }

  private static Term holdsAt(Term[] own, Term[] part, int start) {
    Term holds = start >= 0 && start <= own.length - part.length ? Term.TRUE : Term.FALSE;
    for (int at = 0; at < part.length && holds != Term.FALSE; at++) {
      holds = holds.apply('&', own[start + at].equal(part[at]));
    }
    return holds;
  }

  /** A text that is made of one character, or of a sequence or a stretch of one. */
  private static Term made(Invocation call, Object result) {
    int first = call.name.equals("<init>") ? 1 : 0;
    Object source = call.operands[first];
    if (call.has("(C)") && result != null) {
      return put(result, 0, call.number(first));
    }
    boolean isSequence = isText(source) || source instanceof char[] || source instanceof byte[];
    return isSequence && result != null
        ? copied(source, call.has("II") ? pin(call, first + 1) : 0, result)
        : null;
  }

  /** The operands of a concatenation are looked for in its result, in their order. */
  private static Term joined(Invocation call, String result) {
    for (int at = 0, end = 0; at < call.operands.length; at++) {
      boolean isCharacter = call.name.charAt(at) == 'C';
      Term[] part = characters(call, at, isCharacter);
      if (part != null) {
        Object own = isCharacter ? (Object) (char) part[0].value : call.operands[at];
        int start = result.indexOf(own.toString(), end);
        put(result, start, part);
        end = start + part.length;
      }
    }
    return null;
  }

  /** Null if the operand is no text. */
  private static Term[] characters(Invocation call, int at, boolean isCharacter) {
    if (isCharacter) {
      return new Term[] {call.number(at)};
    }
    return isText(call.operands[at]) ? Heap.elements(call.operands[at]) : null;
  }

  /** To read any other sequence of characters would run the subject's code. */
  private static boolean isText(Object value) {
    return value instanceof String || value instanceof StringBuilder;
  }

  private static Term[] inCase(Term[] text, boolean isUpper) {
    return Arrays.stream(text).map(it -> NumberModels.inCase(it, isUpper)).toArray(Term[]::new);
  }

  private static Term copied(Object source, int start, Object result) {
    Heap.copy(source, start, result, 0, Heap.length(result));
    return DONE;
  }

  private static Term put(Object text, int start, Term... characters) {
    for (int at = 0; at < characters.length; at++) {
      Heap.put(text, start + at, characters[at]);
    }
    return DONE;
  }

  private static int pin(Invocation call, int at) {
    return Trace.pin(call.number(at));
  }
}
