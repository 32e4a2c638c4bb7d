package testwright.runtime;

import java.util.Arrays;
import java.util.regex.Pattern;

/**
 * One call that traced code makes. Its result gets a term from a traced method, or from a model.
 */
final class Invocation {
  private static final Pattern GIVES_BOX =
      Pattern.compile(".*\\)Ljava/lang/(Boolean|Character|Byte|Short|Integer|Long|Float|Double);");

  /** The name of its class without a package. Only the JDK's classes and our own have one. */
  final String owner;

  final String name;

  /** With a receiver first. A primitive is in a box, and an {@code Integer} if it is narrower. */
  final Object[] operands;

  Term result;

  private final String method;
  private final Term[] terms;
  private boolean isEntered;

  Invocation(String method, Object[] operands, Term[] terms) {
    this.method = method;
    this.operands = operands;
    this.terms = terms;
    int dot = method.indexOf('.');
    boolean isKnown = method.startsWith("java/") || method.startsWith("testwright/runtime/");
    owner = isKnown ? method.substring(method.lastIndexOf('/', dot) + 1, dot) : "";
    name = method.substring(dot + 1, method.indexOf('(', dot));
    if (name.startsWith("parse") || name.equals("valueOf")) {
      result = TextModels.parse(this);
    }
  }

  /** The terms of the parameters of a method that starts, or null if it is not the one called. */
  Term[] enter(String entered, int count) {
    if (method.endsWith(entered) && count == terms.length) {
      isEntered = true;
      return terms;
    }
    // A lambda takes what it has captured, and then the arguments without their receiver.
    int captured = count - (terms.length - 1);
    if (!entered.startsWith(".lambda$") || captured < 0 || !isOfLambda()) {
      return null;
    }
    isEntered = true;
    Term[] all = new Term[count];
    Arrays.setAll(all, at -> at < captured ? Heap.get(operands[0], at) : terms[at - captured + 1]);
    return all;
  }

  /** Gives the result, or an equal box that carries its term. */
  Object finish(Object given) {
    if (isEntered) {
      return given;
    }
    if (result == null && (isSymbolic() || name.equals("fork"))) {
      result = model(given);
    }
    boolean isBoxed =
        !Shadow.isPlain(result) && given != null && GIVES_BOX.matcher(method).matches();
    return isBoxed ? Heap.box(given, result) : given;
  }

  boolean has(String descriptor) {
    return method.contains(descriptor);
  }

  Term number(int at) {
    return Heap.number(terms[at], operands[at]);
  }

  Term term(int at) {
    return terms[at];
  }

  private Term model(Object given) {
    if (owner.equals("LambdaMetafactory")) {
      for (int at = 0; at < terms.length; at++) {
        Heap.put(given, at, terms[at]);
      }
      return null;
    }
    boolean hasFloats = Arrays.asList(terms).contains(Term.FLOATING);
    Term term = NumberModels.of(this, hasFloats);
    term = term == null ? TextModels.of(this, given) : term;
    if (term == null) {
      Trace.concretise();
    }
    return term == null && hasFloats ? Term.FLOATING : term;
  }

  private boolean isOfLambda() {
    return operands.length > 0 && operands[0] != null && operands[0].getClass().isSynthetic();
  }

  private boolean isSymbolic() {
    for (int at = 0; at < terms.length; at++) {
      if (!Shadow.isPlain(terms[at]) || Heap.isSymbolic(operands[at])) {
        return true;
      }
    }
    return false;
  }
}
