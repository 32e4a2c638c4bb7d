package testwright.runtime;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collector;
import java.util.stream.Collectors;

/** The hooks for collections to which each JVM gives another order. */
public final class Orders {
  private static final Set<Class<?>> HASHED =
      Set.of(HashMap.class, HashSet.class, ConcurrentHashMap.class);

  private Orders() {}

  /** The other surroundings stand in for other JVMs. */
  public static <T> Set<T> reorderSet(Set<T> real) {
    int number = Ambient.otherness();
    if (number == 0) {
      return real;
    }
    List<T> elements = new ArrayList<>(real);
    Collections.rotate(elements, number / 2);
    if (number % 2 == 1) {
      Collections.reverse(elements);
    }
    return Collections.unmodifiableSet(new LinkedHashSet<>(elements));
  }

  public static <K, V> Map<K, V> reorderMap(Map<K, V> real) {
    if (Ambient.otherness() == 0) {
      return real;
    }
    Map<K, V> entries = new LinkedHashMap<>();
    reorderSet(real.keySet()).forEach(key -> entries.put(key, real.get(key)));
    return Collections.unmodifiableMap(entries);
  }

  public static <T> Collector<T, ?, Set<T>> reorderingSets(Collector<T, ?, Set<T>> real) {
    return Collectors.collectingAndThen(real, Orders::reorderSet);
  }

  public static <T, K, V> Collector<T, ?, Map<K, V>> reorderingMaps(
      Collector<T, ?, Map<K, V>> real) {
    return Collectors.collectingAndThen(real, Orders::reorderMap);
  }

  /** The hash of a constant or a class is drawn once in a JVM, so no rerun within it shows that. */
  public static void walk(Object table) {
    if (Ambient.isSimulated && table != null && HASHED.contains(table.getClass())) {
      Set<?> keys = table instanceof Map<?, ?> map ? map.keySet() : (Set<?>) table;
      Object first = keys.size() > 1 ? keys.iterator().next() : null;
      if (first instanceof Enum || first instanceof Class) {
        Ambient.refuse("go through a hash table in an order that differs between JVMs");
      }
    }
  }
}
