package testwright.runtime;

import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Runs written tests under JUnit, for as many requests as the host has.
 *
 * <p>A request is a file. Its first line has the surroundings, the seed of the order and the number
 * of repeats, and each further line names a class or a test. The answer takes its place.
 */
public final class TestServer implements Framework.Results {
  /** Repeats beyond the second stop after this long. */
  private static final long REPEATING_NANOS = 700_000_000;

  private static final int LONGEST_MESSAGE = 300;

  private final List<Framework> frameworks = new ArrayList<>();
  private final List<String> answer = new ArrayList<>();
  private final Statics statics;

  private TestServer(Table table) throws ReflectiveOperationException {
    Probe.open(table.regions);
    statics = new Statics(table.statics, TestServer.class.getClassLoader());
    statics.makeCurrent();
    for (String name : System.getProperty("testwright.frameworks").split(",")) {
      frameworks.add((Framework) Class.forName(name).getConstructor().newInstance());
    }
  }

  /** It takes the table, the request and, for one run of the project's own tests, a third word. */
  public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
    Path request = Path.of(arguments[1]);
    TestServer server = new TestServer(new Table(arguments[0]));
    Descriptors.silence();
    if (arguments.length > 2) {
      Ambient.isStrict = false;
      server.serve(request);
    } else {
      // What JUnit, Mockito and the JDK look for when they are first used is no test's doing.
      server.run(Map.of(), 0);
      Scratch.folder();
      java.net.InetAddress.getLoopbackAddress();
      if (Boolean.getBoolean("testwright.mockito")) {
        Class.forName("org.mockito.Mockito")
            .getMethod("mock", Class.class)
            .invoke(null, Runnable.class);
      }
      for (Descriptors descriptors = new Descriptors(); descriptors.awaitRequest(); ) {
        server.serve(request);
      }
    }
    Runtime.getRuntime().halt(0);
  }

  @Override
  public synchronized void failed(String test, Throwable cause) {
    String words = cause instanceof AssertionError ? cause.getMessage() : "" + cause;
    words = ("" + words).replaceAll("[\\s\\p{Cs}]+", " ");
    answer.add(
        "failed\t" + test + "\t" + words.substring(0, Math.min(words.length(), LONGEST_MESSAGE)));
  }

  @Override
  public synchronized void skipped(String test) {
    answer.add("skipped\t" + test);
  }

  private void serve(Path request) throws IOException {
    List<String> lines = new ArrayList<>(Files.readAllLines(request));
    String[] header = lines.remove(0).split(" ");
    int seed = Integer.parseInt(header[1]);
    Random order = new Random(seed);
    if (Ambient.isStrict) {
      Ambient.begin(Integer.parseInt(header[0]), 0);
    }
    Probe.reset();
    answer.clear();
    long deadline = System.nanoTime() + REPEATING_NANOS;
    for (int round = 0; round < Integer.parseInt(header[2]) && answer.isEmpty(); round++) {
      if (round >= 2 && System.nanoTime() > deadline) {
        break;
      }
      if (seed != 0) {
        Collections.shuffle(lines, order);
      }
      run(load(lines), seed == 0 ? 0 : order.nextInt() | 1);
    }
    for (int at = 0; at < Probe.touchedCount; at++) {
      answer.add("covered\t" + Probe.touched[at]);
    }
    statics.restore(Statics.WHOLLY);
    Thread.interrupted();
    answer.add("done");
    Files.write(request, String.join("\n", answer).getBytes("UTF-8"));
  }

  private Map<Class<?>, List<String>> load(List<String> tests) {
    Map<Class<?>, List<String>> classes = new LinkedHashMap<>();
    for (String test : tests) {
      String[] names = test.split("#");
      try {
        Class<?> type = Class.forName(names[0], false, TestServer.class.getClassLoader());
        if (!Modifier.isAbstract(type.getModifiers())) {
          List<String> methods = classes.computeIfAbsent(type, it -> new ArrayList<>());
          methods.addAll(List.of(names).subList(1, names.length));
        }
      } catch (ClassNotFoundException | LinkageError missing) {
        failed(test, missing);
      }
    }
    return classes;
  }

  private void run(Map<Class<?>, List<String>> tests, int seed) {
    Map<Class<?>, List<String>> left = new LinkedHashMap<>(tests);
    for (Framework framework : frameworks) {
      Map<Class<?>, List<String>> own = new LinkedHashMap<>(left);
      own.keySet().removeIf(type -> !framework.owns(type));
      left.keySet().removeAll(own.keySet());
      if (!own.isEmpty() || tests.isEmpty()) {
        framework.run(own, seed, this);
      }
    }
  }
}
