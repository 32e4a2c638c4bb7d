package testwright.runtime;

import java.lang.reflect.Array;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;

/**
 * The terms of fields, elements, characters and boxes. Code that is not traced may change any of
 * them, so a term counts only while it has the value that is really there.
 */
final class Heap {
  /** A load at a symbolic index from a longer array is tied to its present one. */
  private static final int LARGEST_TABLE = 1024;

  private static final String BOXED = "value";

  /** The key is the name of a field, or an index. */
  private static final Map<Object, Map<Object, Term>> TERMS = new IdentityHashMap<>();

  private Heap() {}

  static void clear() {
    TERMS.clear();
  }

  static boolean isSymbolic(Object holder) {
    return TERMS.containsKey(holder);
  }

  /** Null if it has none. */
  static Term get(Object holder, Object key) {
    Map<Object, Term> own = TERMS.get(holder);
    return own == null ? null : own.get(key);
  }

  static void put(Object holder, Object key, Term term) {
    if (holder != null && (term != null && !term.isConstant || isSymbolic(holder))) {
      TERMS.computeIfAbsent(holder, it -> new HashMap<>()).put(key, term);
    }
  }

  /** The term, if it fits this primitive, and otherwise a constant. */
  static Term number(Term term, Object box) {
    long value =
        box instanceof Number number
            ? number.longValue()
            : box instanceof Character character ? character : (Boolean) box ? 1 : 0;
    return orConstant(term, box instanceof Long ? Long.SIZE : Integer.SIZE, value);
  }

  /** The same for a reference. */
  static Term tag(Term term, Object object) {
    long tag = object instanceof Enum<?> constant ? constant.ordinal() + 1 : 0;
    boolean isOfClass = object != null && tag == 0;
    return orConstant(term, Term.TAG, isOfClass ? tagOf(object.getClass().getName()) : tag);
  }

  /** Null has the tag 0, the constants of an enum count from 1, and all else goes by its class. */
  static long tagOf(String className) {
    return 1 << 29 | className.hashCode() >>> 3;
  }

  static boolean isFloat(Object box) {
    return box instanceof Float || box instanceof Double;
  }

  static Term unbox(Object box) {
    return get(box, BOXED);
  }

  /** A box of its own, by which the term is known after a stay in one of the JDK's collections. */
  @SuppressWarnings({"removal", "deprecation"})
  static Object box(Object like, Term term) {
    Object box =
        switch (like.getClass().getSimpleName()) {
          case "Boolean" -> new Boolean((Boolean) like);
          case "Character" -> new Character((Character) like);
          case "Byte" -> new Byte((Byte) like);
          case "Short" -> new Short((Short) like);
          case "Integer" -> new Integer((Integer) like);
          case "Long" -> new Long((Long) like);
          case "Float" -> new Float((Float) like);
          default -> new Double((Double) like);
        };
    put(box, BOXED, term);
    return box;
  }

  /** Those of a text, or of an array of integers. */
  static Term[] elements(Object sequence) {
    Term[] terms = new Term[length(sequence)];
    Trace.steps += terms.length;
    for (int at = 0; at < terms.length; at++) {
      Object own =
          sequence instanceof CharSequence text ? text.charAt(at) : Array.get(sequence, at);
      terms[at] = number(get(sequence, at), own);
    }
    return terms;
  }

  /** The index is within the bounds. */
  static Term element(Object sequence, Term index) {
    boolean isTable =
        !(sequence instanceof Object[]
            || sequence instanceof float[]
            || sequence instanceof double[]);
    if (index.isConstant || !isTable || length(sequence) > LARGEST_TABLE) {
      return get(sequence, Trace.pin(index));
    }
    Term[] terms = elements(sequence);
    for (int bit = 0, count = terms.length; count > 1; bit++, count = (count + 1) / 2) {
      Term isOdd = index.extract(bit, 1);
      for (int at = 0; at < count; at += 2) {
        terms[at / 2] = at + 1 < count ? isOdd.choose(terms[at + 1], terms[at]) : terms[at];
      }
    }
    return terms[0];
  }

  static void copy(Object from, int start, Object to, int place, int length) {
    Map<Object, Term> terms = new HashMap<>(TERMS.getOrDefault(from, Map.of()));
    Trace.steps += length;
    for (int at = 0; at < length; at++) {
      put(to, place + at, terms.get(start + at));
    }
  }

  static int length(Object sequence) {
    return sequence instanceof CharSequence text ? text.length() : Array.getLength(sequence);
  }

  private static Term orConstant(Term term, int width, long value) {
    return term != null && term.width == width && term.value == value
        ? term
        : Term.constant(width, value);
  }
}
