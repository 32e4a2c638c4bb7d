package bookings;

public interface PaymentGateway {
  /** Returns the id of the charge. */
  String charge(String email, long cents) throws PaymentDeclinedException;

  void refund(String chargeId, long cents);
}
