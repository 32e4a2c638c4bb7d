package testwright.runtime;

import java.util.List;
import java.util.Map;

/** Runs tests through one of JUnit's own engines. */
public interface Framework {
  /** What became of the tests, each named by its class, {@code #} and its method. */
  interface Results {
    void failed(String test, Throwable cause);

    void skipped(String test);
  }

  /** Whether it has tests for this framework. */
  boolean owns(Class<?> type);

  /** A class without names of methods runs whole. A seed other than 0 shuffles the methods. */
  void run(Map<Class<?>, List<String>> tests, int seed, Results results);
}
