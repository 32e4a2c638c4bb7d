package testwright.runtime;

import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the tool has written down about one build: a line for each entry, with tabs between. */
final class Table {
  /** {@code element} and {@code key} are positions of types. */
  record Type(
      Kind kind,
      int bits,
      int element,
      int key,
      String binaryName,
      String name,
      List<String> constants) {}

  /**
   * @param changed has a bit for each argument that the call may change
   * @param isCommand it is there to change something, so a change of static state is no cache's
   * @param documented the exceptions that it announces
   * @param tolerated those that only show that it was misused
   */
  record Function(
      String thunks,
      long changed,
      boolean isNullable,
      boolean isCommand,
      boolean givesNull,
      List<String> documented,
      List<String> tolerated) {}

  record Field(String owner, String name) {}

  final List<Type> types = new ArrayList<>();
  final List<Function> functions = new ArrayList<>();
  final List<Field> statics = new ArrayList<>();
  final List<URL> classPath = new ArrayList<>();

  /** The position of each exception that a test can name. */
  final Map<String, Integer> errors = new HashMap<>();

  /** The subject's files, each behind the folders of its package. */
  final Set<String> sources = new HashSet<>();

  int regions;
  int mutants;

  /** The classes keep terms beside their values. */
  boolean isTraced;

  /** A program goes on after an exception. */
  boolean goesOn;

  /** An exception counts even if it only shows that a function was misused. */
  boolean isStrict;

  /** A test that leaves state in its thread will have one of its own. */
  boolean hasOwnThreads;

  Table(String... files) throws IOException {
    for (String file : files) {
      for (String line : Files.readAllLines(Path.of(file))) {
        enter(line.split("\t", -1));
      }
    }
  }

  private void enter(String[] cells) throws IOException {
    switch (cells[0]) {
      case "regions" -> regions = Integer.parseInt(cells[1]);
      case "mutants" -> mutants = Integer.parseInt(cells[1]);
      case "traced" -> isTraced = true;
      case "goes-on" -> goesOn = true;
      case "strict" -> isStrict = true;
      case "own-threads" -> hasOwnThreads = true;
      case "source" -> sources.add(cells[1]);
      case "path" -> classPath.add(Path.of(cells[1]).toUri().toURL());
      case "static" -> statics.add(new Field(cells[1], cells[2]));
      case "error" -> errors.put(cells[1], errors.size());
      case "type" ->
          types.add(
              new Type(
                  Kind.valueOf(cells[1]),
                  Integer.parseInt(cells[2]),
                  Integer.parseInt(cells[3]),
                  Integer.parseInt(cells[4]),
                  cells[5],
                  cells[6],
                  list(cells[7])));
      case "function" ->
          functions.add(
              new Function(
                  cells[1],
                  Long.parseLong(cells[2]),
                  Boolean.parseBoolean(cells[3]),
                  Boolean.parseBoolean(cells[4]),
                  Boolean.parseBoolean(cells[5]),
                  list(cells[6]),
                  list(cells[7])));
      default -> throw new IOException("the table has a line of " + cells[0]);
    }
  }

  private static List<String> list(String cell) {
    return cell.isEmpty() ? List.of() : List.of(cell.split(","));
  }
}
