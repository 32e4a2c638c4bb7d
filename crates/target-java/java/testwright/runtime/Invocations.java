package testwright.runtime;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The calls that mocks have received, each as Mockito would verify it. */
public final class Invocations {
  /** What such a method was asked shows in the reply, and a test need not say how often. */
  private static final Pattern QUERY =
      Pattern.compile(
          "(find|get|exists|count|is|has|can|list|load|read|search|fetch|query|lookup|select|retrieve|matches|to|map)([A-Z].*)?");

  private static final int DEEPEST = 2;

  private final UnaryOperator<String> steady;
  private final List<String> watched = new ArrayList<>();
  private final Set<String> called = new LinkedHashSet<>();
  private final List<String> lines = new ArrayList<>();

  Invocations(UnaryOperator<String> steady) {
    this.steady = steady;
  }

  /** For a mock that is added under the name {@code mock}. */
  public static Invocations ofOneMock() {
    Invocations calls = new Invocations(text -> text);
    calls.watch("mock");
    return calls;
  }

  public static boolean isCommand(String method) {
    return !QUERY.matcher(method).matches();
  }

  /** Mockito's matcher for a type such as {@code long}. */
  public static String anyPrimitive(String type) {
    return "any" + Character.toUpperCase(type.charAt(0)) + type.substring(1) + "()";
  }

  public void add(String name, Object mock, Method method, Object[] arguments) {
    called.add(name);
    if (!isCommand(method.getName()) || method.isVarArgs()) {
      return;
    }
    List<String> values = Stream.of(arguments).map(it -> spell(it, 0)).toList();
    List<String> texts = new ArrayList<>();
    for (int at = 0; at < arguments.length; at++) {
      String value = values.get(at);
      if (value == null) {
        texts.add(matcher(mock, method, at, arguments[at]));
      } else {
        texts.add(values.contains(null) ? "eq(" + value + ")" : value);
      }
    }
    lines.add(name + "." + method.getName() + "(" + String.join(", ", texts) + ")");
  }

  void watch(String name) {
    watched.add(name);
  }

  /** One call a line. After a failure, a mock that was not called has a line with only its name. */
  public String take(boolean hasFailed) {
    watched.stream().filter(it -> hasFailed && !called.contains(it)).forEach(lines::add);
    String text = String.join("\n", lines);
    lines.clear();
    called.clear();
    return text;
  }

  private static String matcher(Object mock, Method method, int at, Object value) {
    Class<?> type = method.getParameterTypes()[at];
    if (type.isPrimitive()) {
      return anyPrimitive(type.getName());
    }
    boolean isOverloaded =
        Stream.of(mock.getClass().getMethods())
            .filter(it -> it.getName().equals(method.getName()) && !it.isBridge())
            .filter(it -> it.getParameterCount() == method.getParameterCount())
            .anyMatch(it -> it.getParameterTypes()[at] != type);
    Class<?> named = type == Object.class ? value.getClass() : type;
    return isOverloaded ? "any(" + named.getCanonicalName() + ".class)" : "any()";
  }

  /** Null if it has no short expression that equals it in every run. */
  private String spell(Object value, int depth) {
    if (value == null || value instanceof Integer || value instanceof Boolean) {
      return String.valueOf(value);
    } else if (value instanceof Long number) {
      return steady.apply(number.toString()).contains(Served.VARYING) ? null : number + "L";
    } else if (value instanceof Double number) {
      return Double.isFinite(number) ? number.toString() : null;
    } else if (value instanceof BigDecimal) {
      return "new java.math.BigDecimal(\"" + value + "\")";
    } else if (value instanceof Enum<?> constant) {
      return constant.getDeclaringClass().getCanonicalName() + "." + constant.name();
    } else if (value instanceof String text) {
      boolean isPlain = text.matches("[ -~\n]*") && steady.apply(text).equals(text);
      return isPlain
          ? '"' + text.replaceAll("[\\\\\"]", "\\\\$0").replace("\n", "\\n") + '"'
          : null;
    }
    return value instanceof Record && depth < DEEPEST ? spellRecord(value, depth) : null;
  }

  private String spellRecord(Object value, int depth) {
    List<String> parts = new ArrayList<>();
    Probe.mute();
    try {
      for (RecordComponent component : value.getClass().getRecordComponents()) {
        parts.add(spell(component.getAccessor().invoke(value), depth + 1));
      }
    } catch (ReflectiveOperationException hidden) {
      return null;
    } finally {
      Probe.unmute();
    }
    String name = value.getClass().getCanonicalName();
    return parts.contains(null) ? null : "new " + name + "(" + String.join(", ", parts) + ")";
  }
}
