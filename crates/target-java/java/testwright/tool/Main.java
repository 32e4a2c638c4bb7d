package testwright.tool;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;

/**
 * Reads, rewrites and compiles for one module, and runs none of its code. Each request and each
 * answer is a line of JSON. It stays alive between them, since a warm javac is many times faster.
 */
public final class Main {
  /** The analysis of effects follows calls by recursion. */
  private static final long STACK_BYTES = 256L << 20;

  private final Gson gson =
      new GsonBuilder()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .create();

  private Module module;
  private Catalog catalog;

  private Main() {}

  public static void main(String[] arguments) {
    new Thread(null, new Main()::serve, "tool", STACK_BYTES).start();
  }

  private void serve() {
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
        .lines()
        .forEach(line -> out.println(gson.toJson(answer(gson.fromJson(line, JsonObject.class)))));
  }

  private Map<String, Object> answer(JsonObject request) {
    try {
      return Map.of("Ok", obey(request.get("command").getAsString(), request.get("with")));
    } catch (IOException | RuntimeException | LinkageError | AssertionError failure) {
      StringWriter trace = new StringWriter();
      failure.printStackTrace(new PrintWriter(trace));
      return Map.of("Err", trace.toString());
    }
  }

  private Catalog catalog() throws IOException {
    catalog = catalog == null ? new Builder(module).build() : catalog;
    return catalog;
  }

  private Object obey(String command, JsonElement with) throws IOException {
    return switch (command) {
      case "open" -> {
        module = new Module(gson.fromJson(with, Module.Layout.class));
        catalog = null;
        yield true;
      }
      case "languages" -> module.foreignSources();
      case "lacks-lines" -> module.lacksLines();
      case "catalog" -> catalog();
      case "probe" -> new Rewriter(module).probe();
      case "mutate" -> new Rewriter(module).mutate();
      case "trace" -> new Rewriter(module).trace();
      case "missing" -> module.borrowed.missing;
      case "uses" -> module.uses(List.of(gson.fromJson(with, String[].class)));
      case "answer" -> new Answer(module, gson.fromJson(with, Answer.Request.class)).examine();
      case "thunks" ->
          new ThunkWriter(module, catalog(), gson.fromJson(with, Amendments.class)).compile();
      case "pack" -> Rewriter.pack(module, with.getAsString());
      case "compile" -> module.compiler.compile(gson.fromJson(with, Compiler.Job.class));
      case "parse" -> TestReader.read(gson.fromJson(with, TestReader.Request.class));
      default -> throw new IOException("there is no command " + command);
    };
  }
}
