package testwright.runtime;

/** How the values of a type are built from literals and recorded. */
public enum Kind {
  VOID,
  BOOL,
  INT,
  FLOAT,
  CHAR,
  TEXT,
  /** An array of characters, which travels as text. */
  CHARS,
  BYTES,
  ENUM,
  ARRAY,
  LIST,
  SET,
  MAP,
  OPTIONAL,
  /** It is recorded as its own text, from which it can be made again: a date, a decimal. */
  WORDED,
  /** {@code Object} and its like, which may hold a text or a number. */
  PLAIN,
  /** What a call throws on purpose. */
  ERROR,
  /** What a request or a command line has given: perhaps a status, and then some texts. */
  RECORD,
  OPAQUE
}
