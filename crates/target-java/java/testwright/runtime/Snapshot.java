package testwright.runtime;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** All that can change in a static field and in what it leads to, as it was at one moment. */
final class Snapshot {
  /** One place that can change. */
  private interface Slot {
    /** Says whether it had changed. */
    boolean restore() throws ReflectiveOperationException;
  }

  /** What lies further from the field is not watched. */
  private static final int MOST_OBJECTS = 20_000;

  /** About how many comparisons it takes to look at all of it. */
  int weight;

  private final List<Slot> slots = new ArrayList<>();
  private final List<ThreadLocal<?>> locals = new ArrayList<>();
  private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Deque<Object> waiting = new ArrayDeque<>();
  private final ClassLoader loader;

  Snapshot(Field root) throws ReflectiveOperationException {
    loader = root.getDeclaringClass().getClassLoader();
    watch(null, root);
    while (!waiting.isEmpty() && seen.size() < MOST_OBJECTS) {
      watch(waiting.poll());
    }
    seen.clear();
    waiting.clear();
  }

  boolean isEmpty() {
    return slots.isEmpty();
  }

  /** Says whether anything had changed. */
  boolean restore() throws ReflectiveOperationException {
    boolean hadChanged = false;
    for (Slot slot : slots) {
      hadChanged |= slot.restore();
    }
    return hadChanged;
  }

  void clearThreadLocals() {
    locals.forEach(ThreadLocal::remove);
  }

  private void watch(Object object) throws ReflectiveOperationException {
    Class<?> type = object.getClass();
    if (type.isArray()) {
      watchArray(object);
    } else if (object instanceof ThreadLocal<?> local) {
      locals.add(local);
      slots.add(() -> clear(local));
    } else if (type.getClassLoader() == loader) {
      for (; type.getClassLoader() == loader; type = type.getSuperclass()) {
        for (Field field : type.getDeclaredFields()) {
          if (!Modifier.isStatic(field.getModifiers())) {
            watch(object, field);
          }
        }
      }
    } else if (type.getClassLoader() == null) {
      watchStandard(object);
    }
  }

  private void watch(Object owner, Field field) throws ReflectiveOperationException {
    field.setAccessible(true);
    Object value = field.get(owner);
    follow(value);
    if (!Modifier.isFinal(field.getModifiers())) {
      boolean isPrimitive = field.getType().isPrimitive();
      weight += 2;
      slots.add(
          () -> {
            Object now = field.get(owner);
            if (now == value || isPrimitive && now.equals(value)) {
              return false;
            }
            field.set(owner, value);
            return true;
          });
    }
  }

  /** Says whether it had been set. One with a first value that can change counts as a cache. */
  private static boolean clear(ThreadLocal<?> local) {
    if (!Statics.isThorough) {
      local.remove();
      return false;
    }
    Object value = local.get();
    local.remove();
    Object first = local.get();
    boolean isPlain =
        first == null
            || first instanceof Comparable
                && !(first instanceof Appendable || first instanceof Buffer);
    return isPlain && !Objects.equals(value, first);
  }

  private void watchArray(Object array) {
    int length = Array.getLength(array);
    Object copy = Array.newInstance(array.getClass().getComponentType(), length);
    System.arraycopy(array, 0, copy, 0, length);
    if (array instanceof Object[] elements) {
      Arrays.stream(elements).forEach(this::follow);
    }
    weight += 1 + length / (array instanceof Object[] ? 2 : 16);
    slots.add(
        () -> {
          if (array instanceof Object[] now
              ? areSame(now, (Object[]) copy)
              : Objects.deepEquals(array, copy)) {
            return false;
          }
          System.arraycopy(copy, 0, array, 0, length);
          return true;
        });
  }

  @SuppressWarnings("unchecked")
  private void watchStandard(Object object) {
    if (object instanceof Map<?, ?> entries) {
      Map<Object, Object> map = (Map<Object, Object>) entries;
      Object[] keys = map.keySet().toArray();
      watchContents(
          object,
          () -> map.values().toArray(),
          values -> {
            map.clear();
            for (int at = 0; at < keys.length; at++) {
              map.put(keys[at], values[at]);
            }
          });
    } else if (object instanceof Collection<?> elements) {
      watchContents(
          object,
          elements::toArray,
          values -> {
            elements.clear();
            Collections.addAll((Collection<Object>) elements, values);
          });
    } else if (object instanceof AtomicReference<?> cell) {
      follow(cell.get());
      watchValue(cell::get, ((AtomicReference<Object>) cell)::set);
    } else if (object instanceof AtomicInteger cell) {
      watchValue(cell::get, cell::set);
    } else if (object instanceof AtomicLong cell) {
      watchValue(cell::get, cell::set);
    } else if (object instanceof AtomicBoolean cell) {
      watchValue(cell::get, cell::set);
    } else if (object instanceof StringBuilder text) {
      watchValue(text::toString, old -> text.replace(0, text.length(), old));
    }
  }

  private void watchContents(Object table, Supplier<Object[]> read, Consumer<Object[]> write) {
    Object[] contents = read.get();
    Arrays.stream(contents).forEach(this::follow);
    // A view changes only with what it shows, and cannot be written.
    String name = table.getClass().getName();
    if (name.contains("$") && !name.contains("Synchronized") && !name.contains("Set")
        || name.contains("Unmodifiable")
        || name.contains("Immutable")) {
      return;
    }
    // A table that has grown may list the same contents in another order.
    Object[][] listed = {contents};
    weight += 4 + 2 * contents.length;
    slots.add(
        () -> {
          if (areSame(read.get(), listed[0])) {
            return false;
          }
          write.accept(contents);
          listed[0] = read.get();
          return true;
        });
  }

  private <T> void watchValue(Supplier<T> read, Consumer<T> write) {
    T value = read.get();
    weight++;
    slots.add(
        () -> {
          boolean hasChanged = !Objects.equals(read.get(), value);
          write.accept(value);
          return hasChanged;
        });
  }

  private void follow(Object value) {
    if (value != null && !(value instanceof String) && seen.add(value)) {
      waiting.add(value);
    }
  }

  private static boolean areSame(Object[] one, Object[] other) {
    int at = 0;
    while (at < Math.min(one.length, other.length) && one[at] == other[at]) {
      at++;
    }
    return at == one.length && at == other.length;
  }
}
