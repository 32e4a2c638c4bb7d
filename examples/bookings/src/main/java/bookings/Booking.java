package bookings;

import java.time.LocalDate;

public record Booking(
    long id,
    String email,
    Room room,
    LocalDate arrival,
    int nights,
    long cents,
    String chargeId,
    Status status) {
  public enum Status {
    CONFIRMED,
    CHECKED_IN,
    CANCELLED
  }

  LocalDate departure() {
    return arrival.plusDays(nights);
  }

  Booking with(Status status) {
    return new Booking(id, email, room, arrival, nights, cents, chargeId, status);
  }
}
