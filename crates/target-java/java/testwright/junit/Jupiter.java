package testwright.junit;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import testwright.runtime.Framework;

/** Runs tests of JUnit 5 and 6. It is compiled against the project's own version. */
public final class Jupiter implements Framework {
  private final Launcher launcher = LauncherFactory.create();

  public Jupiter() {}

  @Override
  public boolean owns(Class<?> type) {
    return true;
  }

  @Override
  public void run(Map<Class<?>, List<String>> tests, int seed, Results results) {
    LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
    request.filters(EngineFilter.includeEngines("junit-jupiter"));
    request.configurationParameter("junit.jupiter.execution.parallel.enabled", "false");
    if (seed != 0) {
      String orderer = "org.junit.jupiter.api.MethodOrderer$Random";
      request.configurationParameter("junit.jupiter.testmethod.order.default", orderer);
      request.configurationParameter("junit.jupiter.execution.order.random.seed", "" + seed);
    }
    tests.forEach((type, names) -> select(request, type, names));
    launcher.execute(request.build(), new Listener(results));
  }

  private static void select(
      LauncherDiscoveryRequestBuilder request, Class<?> type, List<String> names) {
    if (names.isEmpty()) {
      request.selectors(DiscoverySelectors.selectClass(type));
      return;
    }
    for (Method method : type.getDeclaredMethods()) {
      if (names.contains(method.getName())) {
        request.selectors(DiscoverySelectors.selectMethod(type, method));
      }
    }
  }

  private record Listener(Results results) implements TestExecutionListener {
    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
      results.skipped(name(test));
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
      if (result.getStatus() == TestExecutionResult.Status.FAILED) {
        results.failed(name(test), result.getThrowable().orElseGet(AssertionError::new));
      }
    }

    private static String name(TestIdentifier test) {
      Object source = test.getSource().orElse(null);
      if (source instanceof MethodSource method) {
        return method.getClassName() + "#" + method.getMethodName();
      }
      return source instanceof ClassSource type ? type.getClassName() : test.getDisplayName();
    }
  }
}
