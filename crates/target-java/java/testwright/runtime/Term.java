package testwright.runtime;

/**
 * A bit-vector over the inputs, with the value that it has in this run. Each that is no constant is
 * written to the {@link Trace} under a symbol, which `src/harness/tracer.rs` reads.
 */
final class Term {
  /** Stands for whatever an input bears on through floats. */
  static final Term FLOATING = new Term(0, 0, false);

  static final Term TRUE = constant(1, 1);
  static final Term FALSE = constant(1, 0);

  /** A reference has a term of this width: its {@link Heap#tagOf tag}. */
  static final int TAG = 31;

  final int width;

  /** With its sign, unless it is one bit. */
  final long value;

  final boolean isConstant;
  private long position = -1;

  /** Two terms whose order it gives, so that a test of its sign can be one of them. */
  private Term left;

  private Term right;

  private Term(int width, long bits, boolean isConstant) {
    this.width = width;
    this.value = width == 1 ? bits & 1 : bits << -width >> -width;
    this.isConstant = isConstant;
  }

  static Term constant(int width, long value) {
    return new Term(width, value, true);
  }

  static Term variable(int width, long number, long value) {
    Term term = new Term(width, value, false);
    term.position = Trace.node('v', width, number, term.unsigned(), 0);
    return term;
  }

  /** Its place among the terms of the trace. */
  long position() {
    return isConstant ? Trace.node('c', width, value, 0, 0) : position;
  }

  long unsigned() {
    return value << -width >>> -width;
  }

  Term like(long number) {
    return constant(width, number);
  }

  /** The operators are Java's, with {@code u} for the shift without a sign. */
  Term apply(char operator, Term other) {
    long b = other.value;
    long result =
        switch (operator) {
          case '+' -> value + b;
          case '-' -> value - b;
          case '*' -> value * b;
          case '/' -> b == 0 ? 0 : value / b;
          case '%' -> b == 0 ? 0 : value % b;
          case '&' -> value & b;
          case '|' -> value | b;
          case '^' -> value ^ b;
          case '<' -> value << b;
          case '>' -> value >> b;
          default -> unsigned() >>> b;
        };
    return derive(operator, width, result, other);
  }

  Term apply(char operator, long number) {
    return apply(operator, like(number));
  }

  Term equal(Term other) {
    return isOrderBeside(other) ? left.equal(right) : test('=', value == other.value, other);
  }

  Term less(Term other) {
    if (isOrderBeside(other) && left.width > 1) {
      return left.less(right);
    }
    return other.isOrderBeside(this) && other.left.width > 1
        ? other.right.less(other.left)
        : test('l', value < other.value, other);
  }

  Term below(Term other) {
    return test('b', Long.compareUnsigned(unsigned(), other.unsigned()) < 0, other);
  }

  /** Both ends are included. */
  Term within(long low, long high) {
    return apply('-', low).below(like(high - low + 1));
  }

  Term not() {
    return apply('^', 1);
  }

  /** For a condition. */
  Term choose(Term then, Term otherwise) {
    Term chosen = value == 1 ? then : otherwise;
    if (isConstant) {
      return chosen;
    }
    Term term = new Term(then.width, chosen.value, false);
    term.position = Trace.node('?', term.width, position, then.position(), otherwise.position());
    return term;
  }

  /** A condition as the JVM holds it. */
  Term asFlag() {
    Term flag = resize(Integer.SIZE, false);
    flag.left = this;
    flag.right = FALSE;
    return flag;
  }

  /** As {@code Long.compare} gives it. */
  Term compare(Term other) {
    Term zero = constant(Integer.SIZE, 0);
    Term order = less(other).choose(zero.like(-1), equal(other).choose(zero, zero.like(1)));
    order.left = this;
    order.right = other;
    return order;
  }

  Term resize(int bits, boolean isSigned) {
    long result = isSigned ? value : unsigned();
    return bits == width ? this : derive(isSigned ? 's' : 'z', bits, result, null);
  }

  Term extract(int low, int bits) {
    return apply('u', low).resize(bits, false);
  }

  /** It gives the high bits. */
  Term concat(Term low) {
    return derive(',', width + low.width, value << low.width | low.unsigned(), low);
  }

  private boolean isOrderBeside(Term other) {
    return left != null && other.isConstant && other.value == 0;
  }

  private Term test(char symbol, boolean holds, Term other) {
    return derive(symbol, 1, holds ? 1 : 0, other);
  }

  private Term derive(char symbol, int bits, long result, Term other) {
    Term term = new Term(bits, result, isConstant && (other == null || other.isConstant));
    if (!term.isConstant) {
      term.position = Trace.node(symbol, bits, position(), other == null ? 0 : other.position(), 0);
    }
    return term;
  }
}
