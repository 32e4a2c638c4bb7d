package testwright.tool;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;

/** Offers runs of a module's programs in process, with what they print as their result. */
final class CommandLines {
  /** One argument: a fixed word, or else a value of a type. */
  record Word(String text, TypeMirror type) {}

  /** The words of a run, the method that they lead to, and the start of its tests' names. */
  record Line(List<Word> words, ExecutableElement method, String label) {}

  /** A {@code main} that calls one of these has its own runs, starts a server or opens a window. */
  private static final String FRAMEWORKS =
      "(picocli|org/springframework|io/(quarkus|micronaut|vertx|dropwizard|javalin)|javafx|javax/swing|java/awt)/.*";

  private static final int MOST_PLAIN_WORDS = 3;

  private static final String HELPER =
      """
      /** Runs the program in this process, and catches what it prints. */
      private static #Run run#(%1$sObject... words) throws Exception {
      \tString[] args = Arrays.stream(words).map(String::valueOf).toArray(String[]::new);
      \tByteArrayOutputStream out = new ByteArrayOutputStream();
      \tByteArrayOutputStream err = new ByteArrayOutputStream();
      \tPrintStream realOut = System.out;
      \tPrintStream realErr = System.err;%2$s
      \t#Run run = new #Run();
      \ttry {
      \t\tSystem.setOut(new PrintStream(out, true, "UTF-8"));
      \t\tSystem.setErr(new PrintStream(err, true, "UTF-8"));%3$s
      \t\t@;
      \t} finally {
      \t\tSystem.setOut(realOut);
      \t\tSystem.setErr(realErr);%4$s
      \t}
      \trun.out = out.toString("UTF-8").replace("\\r\\n", "\\n");
      \trun.err = err.toString("UTF-8").replace("\\r\\n", "\\n");
      \treturn run;
      }

      private static final class #Run {%5$s
      \tString out;
      \tString err;
      }\
      """;

  private final Builder builder;
  private final TypeElement program;
  private final String name;
  private final boolean readsInput;

  private CommandLines(Builder builder, TypeElement program) {
    this.builder = builder;
    this.program = program;
    name = program.getSimpleName().toString();
    readsInput =
        isInModule(
            it ->
                it instanceof FieldInsnNode field
                    && (field.owner + field.name).equals("java/lang/Systemin"));
  }

  static void offer(Builder builder) {
    for (TypeElement root : Picocli.roots(builder)) {
      String call = "new %s(new %s()).execute(args)";
      new CommandLines(builder, root)
          .offer(
              call.formatted(builder.names.spell("picocli.CommandLine"), builder.names.spell(root)),
              true,
              new Picocli(builder).lines(root));
    }
    for (TypeElement type : builder.own) {
      ElementFilter.methodsIn(type.getEnclosedElements()).stream()
          .filter(Calls::isMain)
          .forEach(main -> new CommandLines(builder, type).offerPlain(main));
    }
  }

  /** A method that gives the status serves better than a {@code main} that exits with it. */
  private void offerPlain(ExecutableElement main) {
    List<Classes.Method> bodies =
        builder.module.classes.callees(
            builder.binaryName(program.asType()).replace('.', '/'),
            "main",
            "([Ljava/lang/String;)V",
            false);
    if (builder.callers.leadingTo(it -> calls(it, FRAMEWORKS), false).test(bodies)) {
      return;
    }
    ExecutableElement entry =
        ElementFilter.methodsIn(program.getEnclosedElements()).stream()
            .filter(it -> Members.isStatic(it) && !Names.NOWHERE.equals(builder.names.ownScope(it)))
            .filter(it -> it.asType().toString().matches("\\(java.lang.String(\\[]|\\.{3})\\)int"))
            .findFirst()
            .orElse(main);
    Word text = new Word("argument", builder.table.parse("String"));
    Word file = new Word("file", builder.table.parse("Path"));
    boolean usesFiles = isInModule(it -> calls(it, "java/(io/File\\w*|nio/file/Files)"));
    List<Line> lines = new ArrayList<>();
    for (int count = 0; count <= MOST_PLAIN_WORDS; count++) {
      for (int files = 0; files <= (usesFiles ? Math.min(count, 2) : 0); files++) {
        Stream<Word> texts = Stream.generate(() -> text).limit(count - files);
        lines.add(
            new Line(
                Stream.concat(texts, Stream.generate(() -> file).limit(files)).toList(),
                entry,
                "main"));
      }
    }
    String call = builder.names.spell(program) + "." + entry.getSimpleName() + "(args)";
    offer(call, entry.getReturnType().getKind() == TypeKind.INT, lines);
  }

  private void offer(String call, boolean hasStatus, List<Line> lines) {
    if (Names.NOWHERE.equals(builder.names.scope(program)) || !builder.names.claim(name + "Run")) {
      return;
    }
    List<String> forInput =
        Stream.of(
                "String input, ",
                "\n\tInputStream realIn = System.in;",
                "\n\t\tSystem.setIn(new ByteArrayInputStream(input.getBytes(\"UTF-8\")));",
                "\n\t\tSystem.setIn(realIn);")
            .map(it -> readsInput ? it : "")
            .toList();
    Object[] pieces =
        Stream.concat(forInput.stream(), Stream.of(hasStatus ? "\n\tint status;" : "")).toArray();
    String source = builder.names.adapt(HELPER.formatted(pieces));
    builder.catalog.supports.put(
        "run" + name,
        source.replace("#", name).replace("@", (hasStatus ? "run.status = " : "") + call));
    int result =
        builder.table.enterRecord(name + "Run", "run", hasStatus ? "status out err" : "out err");
    // A direct call would not show what it prints.
    builder.withdraw(lines.stream().map(it -> builder.members.item(it.method())).toList());
    for (Line line : lines) {
      Catalog.Function function = function(line);
      function.value = result;
      function.thunk =
          "testwright.runtime.Ambient.expectExit(); %sRun run = %s; return testwright.runtime.Printed.of(%srun.out, run.err);"
              .formatted(name, function.template, hasStatus ? "run.status, " : "");
      builder.add(function);
    }
  }

  private Catalog.Function function(Line line) {
    Catalog.Function function = builder.helper("", builder.table.parse("void"));
    List<Word> words = new ArrayList<>(line.words());
    if (readsInput) {
      words.add(0, new Word("input", builder.table.parse("String")));
    }
    List<String> arguments = new ArrayList<>();
    for (Word word : words) {
      arguments.add(word.type() == null ? '"' + word.text() + '"' : "$" + function.params.size());
      if (word.type() != null) {
        builder.addParam(function, word.text(), word.type()).changes =
            TypeTable.standardName(word.type()).equals("Path");
      }
    }
    function.template = "run" + name + "(" + String.join(", ", arguments) + ")";
    function.form = Catalog.Form.Call;
    function.item = builder.members.item(line.method());
    function.label = line.label();
    function.isNamedByLabel = true;
    function.needsSupports = true;
    function.home = builder.names.packageOf(program);
    function.scope = Names.within(function.scope, builder.names.scope(program));
    function.cost = 1 + line.words().size();
    function.checked.add("Exception");
    // Too few arguments, or a word where a number belongs, are the caller's doing.
    function.tolerated.addAll(
        List.of("java.lang.ArrayIndexOutOfBoundsException", "java.lang.NumberFormatException"));
    return function;
  }

  private boolean isInModule(Predicate<AbstractInsnNode> test) {
    return builder.module.classes.all().stream()
        .flatMap(type -> type.methods.stream())
        .flatMap(method -> Stream.of(method.instructions.toArray()))
        .anyMatch(test);
  }

  private static boolean calls(AbstractInsnNode step, String owners) {
    return step instanceof MethodInsnNode call && call.owner.matches(owners);
  }
}
