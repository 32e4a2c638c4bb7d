package testwright.tool;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.objectweb.asm.ClassTooLargeException;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.analysis.AnalyzerException;

/** Writes the instrumented copies of a module's classes into its cache. */
final class Rewriter {
  /** One of the two ways to instrument what is under test. */
  interface Pass<T> {
    /** What it has planted so far, whose positions its hooks are given. */
    List<T> planted();

    void rewrite(String file, ClassNode owner, MethodNode method);
  }

  /** The libraries of tests, of logs and of dispatching, whose clocks are none of the subject's. */
  private static final String OF_TESTS =
      ".*/[^/]*(junit|opentest4j|mockito|byte-buddy|assertj|hamcrest|kotlin|logback|log4j|tomcat|spring-(test|web|core|beans|context))[^/]*";

  private final Module module;
  private final StaticUses statics;
  private final CallSites sites;

  Rewriter(Module module) {
    this.module = module;
    statics = new StaticUses(module.project);
    sites = new CallSites(module.project);
  }

  static void empty(Path folder) throws IOException {
    Files.createDirectories(folder);
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.skip(1).sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    }
  }

  /** Puts the classes of one pass into a jar, with all else that the harness needs of ours. */
  static String pack(Module module, String pass) throws IOException {
    Path jar = module.cached(pass + ".jar");
    // A harness may still have the old one open.
    Files.deleteIfExists(jar);
    try (var out = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(jar)))) {
      out.setLevel(0);
      Set<String> names = new HashSet<>();
      for (Path folder : Stream.of(pass, "thunks", "libraries").map(module::cached).toList()) {
        try (Stream<Path> paths = Files.walk(folder)) {
          for (Path path : paths.filter(Files::isRegularFile).toList()) {
            if (names.add(folder.relativize(path).toString())) {
              out.putNextEntry(new ZipEntry(folder.relativize(path).toString()));
              Files.copy(path, out);
            }
          }
        }
      }
    }
    return jar.toString();
  }

  List<Probes.Region> probe() throws IOException {
    Probes probes = new Probes();
    rewriteAll("probed", "regions", probes);
    empty(module.cached("libraries"));
    for (String library : module.layout.libraries()) {
      if (library.endsWith(".jar") && !library.matches(OF_TESTS)) {
        hookClocks(library);
      }
    }
    return probes.planted();
  }

  List<Mutator.Mutant> mutate() throws IOException {
    Mutator mutator = new Mutator();
    rewriteAll("mutated", "mutants", mutator);
    return mutator.planted();
  }

  /** Adds shadows to the classes with probes, and to the thunks. */
  boolean trace() throws IOException {
    empty(module.cached("traced"));
    Classes probed = new Classes(Stream.of("probed", "thunks").map(it -> "" + module.cached(it)));
    for (ClassNode original : probed.all()) {
      Set<String> spared = new HashSet<>();
      while (!trace(probed.copyOf(original), spared)) {
        // One more method runs on plain values.
      }
    }
    Files.writeString(
        module.cached("traced.table"),
        Files.readString(module.cached("probed.table")) + "traced\n");
    return true;
  }

  private boolean trace(ClassNode type, Set<String> spared) throws IOException {
    for (MethodNode method : type.methods) {
      String key = method.name + method.desc;
      try {
        if (method.instructions.size() > 0
            && !method.name.equals("<clinit>")
            && !spared.contains(key)) {
          new Shadows(module.project, type, method).rewrite();
        }
      } catch (AnalyzerException | IndexOutOfBoundsException unusual) {
        return !spared.add(key);
      }
    }
    try {
      save("traced", type);
      return true;
    } catch (MethodTooLargeException large) {
      return !spared.add(large.getMethodName() + large.getDescriptor());
    } catch (ClassTooLargeException large) {
      return !spared.addAll(type.methods.stream().map(it -> it.name + it.desc).toList());
    }
  }

  void hookThunks() throws IOException {
    empty(module.cached("thunks"));
    for (ClassNode type : new Classes(Stream.of(module.cached("plain-thunks").toString())).all()) {
      for (MethodNode method : type.methods) {
        statics.rewrite(method);
        sites.guardSizes(method);
      }
      save("thunks", type);
    }
    if (module.project.find("org/mockito/Mockito") != null) {
      return;
    }
    // Mockito's default needs an agent, which could not serve several copies of its classes.
    Path plugins = Files.createDirectories(module.cached("thunks/mockito-extensions"));
    Files.writeString(plugins.resolve("org.mockito.plugins.MockMaker"), "mock-maker-subclass");
    Files.writeString(
        plugins.resolve("org.mockito.plugins.MemberAccessor"), "member-accessor-reflection");
  }

  private void rewriteAll(String folder, String counted, Pass<?> pass) throws IOException {
    empty(module.cached(folder));
    for (ClassNode original : module.project.all()) {
      Set<String> spared = new HashSet<>();
      while (!rewrite(folder, original, pass, spared)) {
        // One more method is left as it is.
      }
    }
    List<String> table = new ArrayList<>(statics.table());
    table.add(counted + "\t" + pass.planted().size());
    Files.write(module.cached(folder + ".table"), table);
  }

  /** A method may not grow past 64 KiB. It says false after adding one that would to the spared. */
  private boolean rewrite(String folder, ClassNode original, Pass<?> pass, Set<String> spared)
      throws IOException {
    ClassNode type = module.project.copyOf(original);
    String file = module.fileOf(original);
    int before = pass.planted().size();
    for (MethodNode method : List.copyOf(type.methods)) {
      if (file != null
          && Code.isWritten(type, method)
          && !spared.contains(method.name + method.desc)) {
        pass.rewrite(file, type, method);
      }
    }
    // Either pass, and the hooks themselves, may add methods.
    for (int at = 0; at < type.methods.size(); at++) {
      MethodNode method = type.methods.get(at);
      if (!spared.contains(method.name + method.desc)) {
        statics.rewrite(method);
        sites.rewrite(type, method, pass instanceof Probes);
      }
      StaticUses.encloseInitialiser(method);
    }
    try {
      save(folder, type);
      return true;
    } catch (MethodTooLargeException large) {
      pass.planted().subList(before, pass.planted().size()).clear();
      return !spared.add(large.getMethodName() + large.getDescriptor());
    }
  }

  /** A class of a signed or sealed jar cannot stand beside copies from elsewhere. */
  private void hookClocks(String library) throws IOException {
    try (JarFile jar = new JarFile(library)) {
      boolean isSealed =
          jar.getManifest() != null
              && "true".equalsIgnoreCase(jar.getManifest().getMainAttributes().getValue("Sealed"));
      if (isSealed || jar.stream().anyMatch(entry -> entry.getName().endsWith(".SF"))) {
        return;
      }
      for (JarEntry entry : jar.stream().filter(it -> Classes.isClass(it.getName())).toList()) {
        byte[] code = jar.getInputStream(entry).readAllBytes();
        String text = new String(code, StandardCharsets.ISO_8859_1);
        if (Stream.of("currentTimeMillis", "\0\3now", "java/time/Clock", "java/util/Date")
            .anyMatch(text::contains)) {
          hookClocks(code);
        }
      }
    }
  }

  private void hookClocks(byte[] code) throws IOException {
    try {
      ClassNode type = Classes.parse(code);
      boolean isShadowed =
          module.project.find(type.name) != null
              || Files.exists(module.cached("libraries/" + type.name + ".class"));
      if (type.methods.stream().filter(sites::hookClocks).count() > 0 && !isShadowed) {
        save("libraries", type);
      }
    } catch (IllegalArgumentException | IndexOutOfBoundsException unusual) {
      // It keeps the real clock, as it would in a signed jar.
    }
  }

  private void save(String folder, ClassNode type) throws IOException {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    type.accept(writer);
    Path file = module.cached(folder).resolve(type.name + ".class");
    byte[] code = writer.toByteArray();
    Files.createDirectories(file.getParent());
    Files.write(file, code);
  }
}
