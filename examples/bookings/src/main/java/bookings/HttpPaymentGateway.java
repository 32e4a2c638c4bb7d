package bookings;

import java.util.Map;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;

@Component
public class HttpPaymentGateway implements PaymentGateway {
  private final RestClient client;

  public HttpPaymentGateway(
      RestClient.Builder builder, @Value("${bookings.payments-url}") String url) {
    this.client = builder.baseUrl(url).build();
  }

  @Override
  public String charge(String email, long cents) {
    try {
      return client
          .post()
          .uri("/charges")
          .body(Map.of("customer", email, "cents", cents))
          .retrieve()
          .body(String.class);
    } catch (HttpClientErrorException e) {
      throw new PaymentDeclinedException("payment declined");
    }
  }

  @Override
  public void refund(String chargeId, long cents) {
    client
        .post()
        .uri("/charges/{id}/refunds?cents={cents}", chargeId, cents)
        .retrieve()
        .toBodilessEntity();
  }
}
