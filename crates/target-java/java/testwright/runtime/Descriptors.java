package testwright.runtime;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.RandomAccessFile;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/** The descriptors that the host hands over. Java can name them only through a private field. */
final class Descriptors {
  private final InputStream requests;
  private final OutputStream responses;

  Descriptors() throws ReflectiveOperationException {
    requests = new FileInputStream(point(new FileDescriptor(), Protocol.DESCRIPTOR_REQUESTS));
    responses = new FileOutputStream(point(new FileDescriptor(), Protocol.DESCRIPTOR_RESPONSES));
  }

  /** Says that all is done, and waits for more. It gives false once the host has gone. */
  boolean awaitRequest() throws IOException {
    responses.write(1);
    return requests.read() >= 0;
  }

  /** Only the channel of a file with random access maps for writing, so one lends its object. */
  static ByteBuffer sharedMemory() throws IOException, ReflectiveOperationException {
    try (var file = new RandomAccessFile(Files.createTempFile("memory", "").toFile(), "rw")) {
      point(file.getFD(), Protocol.DESCRIPTOR_MEMORY);
      ByteBuffer memory = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, file.length());
      return memory.order(ByteOrder.LITTLE_ENDIAN);
    }
  }

  /** What the subject prints is dropped. What the JVM says when it dies still arrives. */
  static void silence() {
    System.setOut(new PrintStream(OutputStream.nullOutputStream()));
    System.setErr(new PrintStream(OutputStream.nullOutputStream()));
    // Under a build tool it does not end, so a test that read it would wait for ever.
    System.setIn(
        new InputStream() {
          @Override
          public int read() {
            Ambient.refuse("read the standard input");
            return -1;
          }
        });
  }

  private static FileDescriptor point(FileDescriptor descriptor, int number)
      throws ReflectiveOperationException {
    Field field = FileDescriptor.class.getDeclaredField("fd");
    field.setAccessible(true);
    field.setInt(descriptor, number);
    return descriptor;
  }
}
