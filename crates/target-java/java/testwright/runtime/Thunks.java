package testwright.runtime;

/** The compiled templates of some functions. */
public interface Thunks {
  Object call(int function, Object[] arguments) throws Throwable;
}
