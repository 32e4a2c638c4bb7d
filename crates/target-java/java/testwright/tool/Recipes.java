package testwright.tool;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;

/** How the JDK's usual types are made and shown. */
final class Recipes {
  /**
   * Each line has a value, a template, its parameters and any of these marks: {@code wide} if it
   * also serves for supertypes, {@code io} or {@code any} for what it throws, {@code effect} if it
   * does not mean the same wherever it stands, {@code rare} for what a test should do without, and
   * {@code odd} for what a reader has to look up.
   */
  private static final String MAKERS =
      """
      BigDecimal | BigDecimal.valueOf($0) | long value
      BigDecimal | BigDecimal.valueOf($0) | double value
      BigDecimal | new BigDecimal("2.50")
      BigDecimal | new BigDecimal("-12.345")
      BigInteger | BigInteger.valueOf($0) | long value
      BigInteger | new BigInteger("123456789012345678901234567890")
      MathContext | MathContext.DECIMAL64
      StringReader | new StringReader($0) | String text | wide
      BufferedReader | new BufferedReader(new StringReader($0)) | String text
      Reader | new FailingReader() | | odd
      StringWriter | new StringWriter() | | wide
      Writer | new FailingWriter() | | odd
      Appendable | new FailingWriter() | | odd
      PrintWriter | new PrintWriter($0) | StringWriter out
      StringBuilder | new StringBuilder()
      StringBuilder | new StringBuilder($0) | String text | rare
      StringBuffer | new StringBuffer()
      StringBuffer | new StringBuffer($0) | String text | rare
      ByteArrayInputStream | new ByteArrayInputStream($0) | byte[] bytes | wide
      BufferedInputStream | new BufferedInputStream(new ByteArrayInputStream($0)) | byte[] bytes
      DataInputStream | new DataInputStream(new ByteArrayInputStream($0)) | byte[] bytes
      DataInput | new DataInputStream(new ByteArrayInputStream($0)) | byte[] bytes
      InputStream | new FailingInputStream() | | odd
      ByteArrayOutputStream | new ByteArrayOutputStream() | | wide
      OutputStream | new FailingOutputStream() | | odd
      PrintStream | new PrintStream($0) | ByteArrayOutputStream out
      DataOutputStream | new DataOutputStream($0) | ByteArrayOutputStream out
      DataOutput | new DataOutputStream($0) | ByteArrayOutputStream out
      ReadableByteChannel | Channels.newChannel(new ByteArrayInputStream($0)) | byte[] bytes
      WritableByteChannel | Channels.newChannel($0) | ByteArrayOutputStream out
      ByteBuffer | ByteBuffer.wrap($0) | byte[] bytes
      CharBuffer | CharBuffer.wrap($0) | char[] text
      Charset | StandardCharsets.UTF_8
      Charset | StandardCharsets.ISO_8859_1
      Charset | StandardCharsets.US_ASCII
      Charset | StandardCharsets.UTF_16
      CharsetEncoder | StandardCharsets.UTF_8.newEncoder()
      Path | FOLDER | | effect
      Path | FOLDER.resolve("output.txt") | | effect
      Path | FOLDER.resolve("docs/notes.txt") | | effect
      Path | Files.write(FOLDER.resolve("input.txt"), $0) | byte[] content | effect io
      Path | Files.createDirectories(FOLDER.resolve("docs")) | | effect io
      File | $0.toFile() | Path file
      Locale | Locale.US
      Locale | Locale.GERMANY
      Locale | Locale.JAPAN
      Locale | Locale.ROOT
      Currency | Currency.getInstance("EUR")
      Currency | Currency.getInstance("JPY")
      TimeZone | TimeZone.getTimeZone("UTC")
      ZoneOffset | ZoneOffset.UTC | | wide
      ZoneId | ZoneId.of("Europe/Paris")
      LocalDate | LocalDate.of($0, $1, $2) | int year, int month, int day | wide
      LocalTime | LocalTime.of($0, $1) | int hour, int minute
      LocalDateTime | $0.atTime($1, $2) | LocalDate date, int hour, int minute | wide
      OffsetDateTime | $0.atOffset(ZoneOffset.UTC) | LocalDateTime time
      ZonedDateTime | $0.atZone($1) | LocalDateTime time, ZoneId zone | wide
      Instant | Instant.ofEpochSecond($0) | long timestamp | wide
      Year | Year.of($0) | int year
      YearMonth | YearMonth.of($0, $1) | int year, int month
      Duration | Duration.ofSeconds($0) | long seconds | wide
      Duration | Duration.ofMillis($0) | long millis
      Period | Period.ofDays($0) | int days
      TemporalUnit | ChronoUnit.DAYS
      Clock | Clock.fixed($0, ZoneOffset.UTC) | Instant now
      Date | new Date($0) | long millis
      Calendar | new GregorianCalendar($0, $1, $2) | int year, int month, int day
      DateTimeFormatter | DateTimeFormatter.ISO_LOCAL_DATE
      UUID | UUID.fromString("3f2b8c1e-7a4d-4e9b-9c55-0d6e1f2a3b4c")
      UUID | new UUID($0, $1) | long high, long low
      URI | URI.create($0) | String url
      URL | URI.create($0).toURL() | String url | io
      Pattern | Pattern.compile($0) | String regex
      Random | new Random($0) | long seed
      BitSet | BitSet.valueOf($0) | long[] words
      Properties | new Properties()
      AtomicInteger | new AtomicInteger($0) | int value
      AtomicLong | new AtomicLong($0) | long value
      AtomicBoolean | new AtomicBoolean($0) | boolean value
      OptionalInt | OptionalInt.of($0) | int value
      IntStream | Arrays.stream($0) | int[] values | effect
      LongStream | Arrays.stream($0) | long[] values | effect
      DoubleStream | Arrays.stream($0) | double[] values | effect
      ParsePosition | new ParsePosition($0) | int index
      MessageDigest | MessageDigest.getInstance("SHA-256") | | any
      Key | new javax.crypto.spec.SecretKeySpec($0, "HmacSHA256") | byte[] key
      IllegalStateException | new IllegalStateException($0) | String message | wide
      IOException | new IOException($0) | String message
      Type | $0 | Class<?> type
      Type | ArrayList.class.getGenericSuperclass()
      Type | List.class.getTypeParameters()[0]
      ParameterizedType | (ParameterizedType) ArrayList.class.getGenericSuperclass()
      Method | Object.class.getMethod("toString") | | any wide
      Method | Object.class.getMethod("equals", Object.class) | | any
      Method | Runnable.class.getMethod("run") | | any
      Method | List.class.getMethod("get", int.class) | | any
      Method | List.class.getMethod("iterator") | | any
      Method | String.class.getMethod("indexOf", String.class, int.class) | | any
      Method | String.class.getMethod("format", String.class, Object[].class) | | any
      Method | Closeable.class.getMethod("close") | | any
      Field | Integer.class.getField("MAX_VALUE") | | any wide
      Field | StreamTokenizer.class.getField("sval") | | any
      Constructor<?> | Object.class.getConstructor() | | any wide
      Constructor<?> | StringBuilder.class.getConstructor(String.class) | | any
      Annotation | Runnable.class.getAnnotation(FunctionalInterface.class)
      ClassLoader | Thread.currentThread().getContextClassLoader()
      ClassLoader | ClassLoader.getSystemClassLoader().getParent() | | rare
      StackTraceElement | new StackTraceElement($0, $1, $2, $3) | String className, String method, String file, int line
      """;

  /** The same for what takes one of these types first, with the kind of an observer as its mark. */
  private static final String LOOKS =
      """
      String | $0.toString() | StringWriter self | Text
      String | $0.toString() | StringBuilder self | Text
      String | $0.toString() | StringBuffer self | Text
      String | $0.toString() | CharSequence self | Text
      String | $0.toString() | Object self | Text
      String | $0.toString() | Number self | Text
      String | $0.toString() | CharBuffer self | Text
      byte[] | $0.toByteArray() | ByteArrayOutputStream self | Text
      int | $0.remaining() | ByteBuffer self | Getter
      long | $0.getTime() | Date self | Getter
      long | $0.getTimeInMillis() | Calendar self | Getter
      String | $0.toLanguageTag() | Locale self | Text
      String | $0.getName() | Method self | Getter
      String | $0.getName() | Field self | Getter
      String | $0.getTypeName() | Type self | Text
      String | $0.getName() | Class<?> self | Text
      String | $0.getAlgorithm() | MessageDigest self | Getter
      int[] | $0.toArray() | IntStream self | Drain
      long[] | $0.toArray() | LongStream self | Drain
      double[] | $0.toArray() | DoubleStream self | Drain
      byte[] | Files.readAllBytes($0) | Path self | Text io
      boolean | Files.exists($0) | Path self | Getter
      byte[] | Files.readAllBytes($0.toPath()) | File self | Text io
      boolean | $0.exists() | File self | Getter
      void | $0.setProperty($1, $2) | Properties self, String key, String value | changes
      """;

  private static final String FAILING =
      """
      private static final class Failing%1$s extends %1$s {
      \t@Override
      \tpublic %2$s throws IOException {
      \t\tthrow new IOException("the stream is broken");
      \t}%3$s
      }\
      """;

  private static final String CLOSE = "\n\n\t@Override\n\tpublic void close() {}";

  /** For each kind of stream, the method that fails and those that must be there too. */
  private static final Map<String, List<String>> STREAMS =
      Map.of(
          "Reader", List.of("int read(char[] buffer, int offset, int length)", CLOSE),
          "Writer",
              List.of(
                  "void write(char[] buffer, int offset, int length)",
                  CLOSE.replace("close", "flush") + CLOSE),
          "InputStream", List.of("int read()", ""),
          "OutputStream", List.of("void write(int value)", ""));

  /** A value of one of these is as good as a literal. */
  private static final String UNCHANGING = "Big.*|Charset|Locale|Currency|Zone.*|UUID";

  private static final int ODD_COST = 3;

  private final Builder builder;

  Recipes(Builder builder) {
    this.builder = builder;
  }

  /** Says whether there are any. */
  boolean offerMakers(DeclaredType wanted) {
    boolean hasAny = false;
    for (String[] cells : rows(MAKERS)) {
      TypeMirror value = builder.table.parse(cells[0]);
      if (cells[3].contains("wide")
          ? builder.types.isSubtype(value, wanted)
          : builder.types.isSameType(value, wanted)) {
        hasAny |= offer(cells);
      }
    }
    return hasAny;
  }

  boolean offerLooks(DeclaredType given) {
    boolean hasAny = false;
    for (String[] cells : rows(LOOKS)) {
      if (cells[2].split("[ <]")[0].equals(TypeTable.standardName(given))) {
        hasAny |= offer(cells);
      }
    }
    return hasAny;
  }

  private boolean offer(String[] cells) {
    List<String> marks = List.of(cells[3].split(" "));
    List<String> folder = builder.module.layout.temporaryFolder();
    if (cells[1].contains("FOLDER") && folder.isEmpty()) {
      return false;
    }
    Catalog.Function function =
        builder.helper(builder.names.adapt(cells[1]), builder.table.parse(cells[0]));
    for (String parameter : cells[2].isEmpty() ? new String[0] : cells[2].split(", ")) {
      String[] words = parameter.split(" ");
      builder.addParam(function, words[1], builder.table.parse(words[0]));
    }
    function.label =
        cells[2].contains("self")
            ? cells[1].replaceAll("^[^(]*?(\\w+)\\(.*", "$1")
            : cells[1].matches("\\w+\\.\\w+") ? cells[1].replaceAll(".*\\.", "") : cells[0];
    function.observer =
        marks.stream().filter(mark -> mark.matches("[A-Z].*")).findFirst().orElse(null);
    function.form = formOf(cells, marks);
    function.checked.addAll(
        marks.contains("io") ? List.of(builder.names.adapt("IOException")) : List.of());
    function.checked.addAll(marks.contains("any") ? List.of("Exception") : List.of());
    function.cost = marks.contains("rare") ? ODD_COST : function.cost;
    if (marks.contains("changes")) {
      function.params.get(0).changes = true;
    }
    if (marks.contains("odd")) {
      String stream = cells[1].replaceAll("new Failing|\\(\\)", "");
      String source =
          FAILING.formatted(stream, STREAMS.get(stream).get(0), STREAMS.get(stream).get(1));
      builder.catalog.supports.put("Failing" + stream, builder.names.adapt(source));
      function.value = builder.table.enterOwn("Failing" + stream, builder.table.parse(stream));
      function.cost = ODD_COST;
    }
    if (cells[1].contains("FOLDER")) {
      builder.catalog.supports.put("folder", builder.names.adapt(folder.get(0)));
      function.template = function.template.replace("FOLDER", folder.get(1));
    }
    return builder.add(function);
  }

  private static Catalog.Form formOf(String[] cells, List<String> marks) {
    if (cells[1].equals("$0")) {
      return Catalog.Form.Conversion;
    }
    if (marks.contains("effect") || cells[2].contains("self")) {
      return Catalog.Form.Call;
    }
    boolean isFixed = cells[2].isEmpty() && cells[0].matches(UNCHANGING);
    return isFixed ? Catalog.Form.Constant : Catalog.Form.Pure;
  }

  private static List<String[]> rows(String table) {
    List<String[]> rows = new ArrayList<>();
    table.lines().forEach(line -> rows.add((line + " | | |").split(" ?\\| ?", -1)));
    return rows;
  }
}
