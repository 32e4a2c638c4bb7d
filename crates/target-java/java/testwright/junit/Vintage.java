package testwright.junit;

import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import testwright.runtime.Framework;

/** Runs tests of JUnit 3 and 4. It is compiled against the project's own version. */
public final class Vintage implements Framework {
  public Vintage() {}

  @Override
  public boolean owns(Class<?> type) {
    try {
      for (Method method : type.getMethods()) {
        if (method.isAnnotationPresent(Test.class)) {
          return true;
        }
      }
    } catch (LinkageError incomplete) {
      return false;
    }
    return type.isAnnotationPresent(RunWith.class)
        || junit.framework.Test.class.isAssignableFrom(type);
  }

  @Override
  public void run(Map<Class<?>, List<String>> tests, int seed, Results results) {
    JUnitCore core = new JUnitCore();
    core.addListener(new Listener(results));
    Comparator<Description> shuffled =
        Comparator.comparingInt(
            test -> new SplittableRandom(seed ^ test.getDisplayName().hashCode()).nextInt());
    tests.forEach(
        (type, names) -> {
          Request request = Request.aClass(type);
          request = names.isEmpty() ? request : request.filterWith(new Named(names));
          core.run(seed == 0 ? request : request.sortWith(shuffled));
        });
  }

  private static String name(Description test) {
    return test.getClassName() + (test.getMethodName() == null ? "" : "#" + test.getMethodName());
  }

  private static final class Named extends Filter {
    private final List<String> names;

    Named(List<String> names) {
      this.names = names;
    }

    @Override
    public boolean shouldRun(Description test) {
      return test.isSuite() || names.contains(test.getMethodName());
    }

    @Override
    public String describe() {
      return names.toString();
    }
  }

  private static final class Listener extends RunListener {
    private final Results results;

    Listener(Results results) {
      this.results = results;
    }

    @Override
    public void testFailure(Failure failure) {
      results.failed(name(failure.getDescription()), failure.getException());
    }

    @Override
    public void testIgnored(Description test) {
      results.skipped(name(test));
    }
  }
}
