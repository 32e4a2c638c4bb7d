package testwright.runtime;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.HashMap;
import java.util.Map;

/** One copy of the subject's classes, with its static state. */
final class World {
  /** The present program has loaded a class, and so runs code that is still cold. */
  static volatile boolean hasLoaded;

  final Statics statics;

  /** For each class whose initialiser has failed, how it did. Later uses are not told. */
  final Map<String, Throwable> failures = new HashMap<>();

  private final Table table;
  private final ClassLoader loader;
  private final Thunks[] thunks;
  private final Class<?>[] classes;

  World(Table table) {
    this.table = table;
    loader =
        new URLClassLoader(table.classPath.toArray(URL[]::new), World.class.getClassLoader()) {
          @Override
          protected Class<?> findClass(String name) throws ClassNotFoundException {
            hasLoaded = true;
            return super.findClass(name);
          }
        };
    statics = new Statics(table.statics, loader);
    thunks = new Thunks[table.functions.size()];
    classes = new Class<?>[table.types.size()];
  }

  void enter() {
    hasLoaded = false;
    if (table.hasOwnThreads) {
      Leftovers.dropThreadLocals();
    }
    statics.makeCurrent();
    Thread.currentThread().setContextClassLoader(loader);
  }

  Thunks thunks(int function) throws ReflectiveOperationException {
    if (thunks[function] == null) {
      Class<?> owner = loader.loadClass(table.functions.get(function).thunks());
      thunks[function] = (Thunks) owner.getConstructor().newInstance();
    }
    return thunks[function];
  }

  /** That of an array or an enum. */
  Class<?> classOf(int type) throws ClassNotFoundException {
    if (classes[type] == null) {
      classes[type] = Class.forName(table.types.get(type).binaryName(), false, loader);
    }
    return classes[type];
  }
}
