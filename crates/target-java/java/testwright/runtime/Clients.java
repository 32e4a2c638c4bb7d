package testwright.runtime;

import java.net.http.HttpClient;

/** The JDK's HTTP clients. Each has threads that outlive it, so the harness makes only two. */
public final class Clients {
  private static HttpClient plain;
  private static HttpClient built;

  private Clients() {}

  public static HttpClient plain() {
    if (!Ambient.isSimulated) {
      return HttpClient.newHttpClient();
    }
    plain = plain == null ? Strays.apart(HttpClient::newHttpClient) : plain;
    return plain;
  }

  /** The first stands for all. A written test makes its own, and is verified with that. */
  public static HttpClient build(HttpClient.Builder builder) {
    if (!Ambient.isSimulated) {
      return builder.build();
    }
    built = built == null ? Strays.apart(builder::build) : built;
    return built;
  }
}
