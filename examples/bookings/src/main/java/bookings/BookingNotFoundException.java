package bookings;

public class BookingNotFoundException extends RuntimeException {
  public BookingNotFoundException(long id) {
    super("no booking " + id);
  }
}
