package testwright.runtime;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Puts back the static state of one class loader, which is far cheaper than a new loader.
 *
 * <p>Instrumented code says when it is about to use a static field. Only those are looked at.
 */
public final class Statics {
  /** The comparisons that a use of a field pays for where speed matters. A larger one waits. */
  static final int BRIEFLY = 48;

  static final int CLOSELY = 4000;
  static final int WHOLLY = Integer.MAX_VALUE / 2;

  /** It matters whether anything had changed, and not only that all is put back. */
  static boolean isThorough;

  private static Statics current;

  /** No class can be taken back, so the caches that know of a new one have to stay too. */
  private static boolean hasDefinedClass;

  /** For each field, whether it is listed or can never change. */
  private static boolean[] settled = {};

  private final List<Table.Field> fields;
  private final ClassLoader loader;
  private final boolean[] ownSettled;
  private final Snapshot[] snapshots;
  private final int[] credits;
  private final Map<Enum<?>, Integer> constants = new HashMap<>();
  private final List<Integer> used = new ArrayList<>();

  Statics(List<Table.Field> fields, ClassLoader loader) {
    this.fields = fields;
    this.loader = loader;
    ownSettled = new boolean[fields.size()];
    snapshots = new Snapshot[fields.size()];
    credits = new int[fields.size()];
  }

  public static void use(int field) {
    if (!settled[field]) {
      current.list(field);
    }
  }

  public static void invoke(Method method) {
    if (method != null && method.getName().equals("defineClass")) {
      defineClass();
    }
  }

  /** The whole JVM shares its string literals and small boxes, and nothing could put them back. */
  public static void write(Field field) {
    if (field != null && field.getDeclaringClass().getPackageName().equals("java.lang")) {
      Ambient.refuse("overwrite a field of " + field.getDeclaringClass().getName());
    }
  }

  public static void defineClass() {
    hasDefinedClass |= Probe.initialisers == 0;
  }

  /** A constant is a static field too, although a literal does not read it as one. */
  void useConstant(Enum<?> constant) {
    int field =
        constants.computeIfAbsent(
            constant,
            it -> fields.indexOf(new Table.Field(it.getDeclaringClass().getName(), it.name())));
    if (field >= 0) {
      use(field);
    }
  }

  void makeCurrent() {
    current = this;
    settled = ownSettled;
  }

  void ignoreAll() {
    Arrays.fill(ownSettled, true);
  }

  /** Gives the name of a field that had changed, or null. */
  synchronized String restore(int effort) {
    if (hasDefinedClass) {
      accept();
    }
    if (used.isEmpty()) {
      return null;
    }
    String changed = null;
    isThorough = effort == WHOLLY;
    List<Integer> listed = List.copyOf(used);
    used.clear();
    Probe.mute();
    for (int field : listed) {
      Snapshot snapshot = snapshots[field];
      credits[field] += effort;
      if (snapshot != null && credits[field] >= snapshot.weight) {
        credits[field] = 0;
        changed = hadChanged(field) ? name(fields.get(field)) : changed;
      }
      ownSettled[field] = false;
    }
    Probe.unmute();
    return changed;
  }

  /**
   * From now on the fields that have been used get back what they hold at present, but for threads.
   */
  synchronized void accept() {
    hasDefinedClass = false;
    for (int field : used) {
      if (snapshots[field] != null) {
        snapshots[field].clearThreadLocals();
      }
      snapshots[field] = null;
      ownSettled[field] = false;
    }
    used.clear();
  }

  private boolean hadChanged(int field) {
    try {
      return snapshots[field].restore();
    } catch (ReflectiveOperationException | RuntimeException | Halt unwritable) {
      snapshots[field] = null;
      return true;
    }
  }

  private void list(int field) {
    if (Probe.initialisers > 0) {
      // What one class enters in the tables of another belongs to the state that tests start from.
      snapshots[field] = null;
      return;
    }
    ownSettled[field] = true;
    if (snapshots[field] == null) {
      snapshots[field] = take(field);
    }
    if (snapshots[field] != null && !snapshots[field].isEmpty()) {
      synchronized (this) {
        used.add(field);
      }
    }
  }

  /** Null if the field cannot be read, which the subject is about to find out too. */
  private Snapshot take(int position) {
    Table.Field field = fields.get(position);
    long steps = Probe.steps;
    Probe.mute();
    try {
      return new Snapshot(
          Class.forName(field.owner(), true, loader).getDeclaredField(field.name()));
    } catch (ReflectiveOperationException | RuntimeException | NoClassDefFoundError unreadable) {
      return null;
    } finally {
      Probe.unmute();
      Probe.steps = steps;
    }
  }

  private static String name(Table.Field field) {
    return field.owner().substring(field.owner().lastIndexOf('.') + 1) + "." + field.name();
  }
}
