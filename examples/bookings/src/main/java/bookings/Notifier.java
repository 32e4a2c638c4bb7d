package bookings;

public interface Notifier {
  void send(String email, String message);
}
