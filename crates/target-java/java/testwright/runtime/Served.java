package testwright.runtime;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * One program's controllers and mocks, behind a dispatcher.
 *
 * <p>Building a dispatcher takes a hundred times as long as a request. So the first one is kept,
 * and for each request its controllers borrow the fields of the program's own. Written tests build
 * theirs.
 */
public final class Served {
  public interface Request<T> {
    T send(Object dispatcher) throws Exception;
  }

  /** A dispatcher with the objects that it holds, and the fields that the project gives each. */
  private static final class Kept {
    Object dispatcher;
    Object[] parts;
    final List<List<Field>> fields = new ArrayList<>();
  }

  private static final ClassValue<Kept> KEPT =
      new ClassValue<>() {
        @Override
        protected Kept computeValue(Class<?> builder) {
          return new Kept();
        }
      };

  /** What a request costs in libraries, which count no steps. */
  private static final int STEPS = 3000;

  private static final Pattern USUAL_HEADER =
      Pattern.compile("Content-(Type|Length|Language)|Date|Vary|Allow");
  private static final Pattern TIME =
      Pattern.compile("\\d{4}-\\d\\d-\\d\\d(T[\\d:.]+(Z|[+-][\\d:]+)?)?|\\b1\\d{12}\\b");
  private static final Pattern UUID = Pattern.compile("[\\da-f]{8}(-[\\da-f]{4}){3}-[\\da-f]{12}");

  /** Stands for what differs from run to run. The printer leaves out what holds it. */
  static final String VARYING = "<varies>";

  public final Map<String, Object> mocks = new LinkedHashMap<>();
  public final Invocations calls = new Invocations(this::steady);

  private final Object[] parts;
  private final Function<Object[], Object> build;
  private final StringBuilder sent = new StringBuilder();

  public Served(Object[] parts, Function<Object[], Object> build) {
    this.parts = parts;
    this.build = build;
  }

  public Served with(String name, Object mock, boolean takesCommands) {
    mocks.put(name, mock);
    if (takesCommands) {
      calls.watch(name);
    }
    return this;
  }

  /** An exception that no handler has taken comes out as the project's code threw it. */
  public <T> T serve(String text, Request<T> request) throws Throwable {
    Probe.spend(STEPS);
    sent.append(text);
    Kept kept = kept();
    copy(kept, parts, kept.parts);
    try {
      return request.send(kept.dispatcher);
    } catch (Exception thrown) {
      boolean isWrapped = thrown.getClass().getName().endsWith("ServletException");
      throw isWrapped && thrown.getCause() != null ? thrown.getCause() : thrown;
    } finally {
      copy(kept, kept.parts, parts);
    }
  }

  /** As {@link Kind#RECORD} has it. The header without a name is the view. */
  public Object[] reply(int status, byte[] body, Map<String, String> headers) {
    String unusual =
        headers.entrySet().stream()
            .filter(it -> !USUAL_HEADER.matcher(it.getKey()).matches() && it.getValue() != null)
            .map(it -> it.getKey() + ": " + steady(it.getValue()))
            .collect(Collectors.joining("\n"));
    String text = steady(new String(body, StandardCharsets.UTF_8));
    return new Object[] {status, text, unusual, calls.take(status >= 400)};
  }

  private String steady(String text) {
    text = (Ambient.sources & Protocol.SOURCE_CLOCK) == 0 ? text : masked(TIME, text);
    return (Ambient.sources & Protocol.SOURCE_CHANCE) == 0 ? text : masked(UUID, text);
  }

  private String masked(Pattern pattern, String text) {
    return pattern
        .matcher(text)
        .replaceAll(
            it -> sent.indexOf(it.group()) < 0 ? VARYING : Matcher.quoteReplacement(it.group()));
  }

  private Kept kept() {
    Kept kept = KEPT.get(build.getClass());
    // The fields of a record cannot be written.
    if (kept.dispatcher == null || List.of(parts).stream().anyMatch(Record.class::isInstance)) {
      kept.dispatcher = build.apply(parts);
      kept.parts = parts;
      kept.fields.clear();
      List.of(parts).forEach(part -> kept.fields.add(ownFields(part.getClass())));
    }
    return kept;
  }

  private static List<Field> ownFields(Class<?> type) {
    List<Field> fields = new ArrayList<>();
    for (;
        !type.getName().matches("(java|javax|jakarta|org\\.springframework\\.web)\\..*");
        type = type.getSuperclass()) {
      fields.addAll(List.of(type.getDeclaredFields()));
    }
    fields.removeIf(it -> Modifier.isStatic(it.getModifiers()) || !it.trySetAccessible());
    return fields;
  }

  private static void copy(Kept kept, Object[] from, Object[] to) throws IllegalAccessException {
    for (int at = 0; from != to && at < from.length; at++) {
      for (Field field : kept.fields.get(at)) {
        field.set(to[at], field.get(from[at]));
      }
    }
  }
}
