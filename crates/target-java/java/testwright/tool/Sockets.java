package testwright.tool;

import javax.lang.model.type.DeclaredType;

/** Makes a socket without a network, which has received a text and keeps what is sent. */
final class Sockets {
  private static final String NAME = "StubSocket";

  private static final String SOURCE =
      """
      private static final class StubSocket extends Socket {
      \tprivate final InputStream received;
      \tprivate final ByteArrayOutputStream sent = new ByteArrayOutputStream();

      \tStubSocket(String input) {
      \t\treceived = new ByteArrayInputStream(input.getBytes(StandardCharsets.UTF_8));
      \t}

      \t@Override
      \tpublic InputStream getInputStream() {
      \t\treturn received;
      \t}

      \t@Override
      \tpublic OutputStream getOutputStream() {
      \t\treturn sent;
      \t}

      \tString sent() {
      \t\treturn new String(sent.toByteArray(), StandardCharsets.UTF_8).replace("\\r\\n", "\\n");
      \t}
      }\
      """;

  private Sockets() {}

  static void offer(Builder builder, DeclaredType wanted) {
    if (!wanted.toString().equals("java.net.Socket") || !builder.names.claim(NAME)) {
      return;
    }
    builder.catalog.supports.put(NAME, builder.names.adapt(SOURCE));
    Catalog.Function maker =
        builder.helper("new " + NAME + "($0)", wanted, "input", builder.table.parse("String"));
    maker.value = builder.table.enterOwn(NAME, wanted);
    maker.form = Catalog.Form.Call;
    maker.label = NAME;
    builder.add(maker);
    Catalog.Function sent = builder.helper("$0.sent()", builder.table.parse("String"));
    builder.addSelf(sent, maker.value).changes = false;
    sent.form = Catalog.Form.Call;
    sent.label = "sent";
    sent.observer = "Text";
    builder.add(sent);
  }
}
