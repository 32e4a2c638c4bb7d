package testwright.runtime;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** The temporary folder of one program, which stands for the one that JUnit gives its test. */
public final class Scratch {
  private static Path folder;

  private Scratch() {}

  public static Path folder() throws IOException {
    if (folder == null) {
      // Each use costs a few trips to the sandbox's supervisor.
      Probe.spend(2000);
      folder = Files.createTempDirectory("junit");
    }
    return folder;
  }

  static void clear() {
    if (folder == null) {
      return;
    }
    try (Stream<Path> paths = Files.walk(folder)) {
      paths.sorted(Comparator.reverseOrder()).forEach(path -> path.toFile().delete());
    } catch (IOException | RuntimeException locked) {
      // What is left goes with the process's own folder.
    }
    folder = null;
  }
}
