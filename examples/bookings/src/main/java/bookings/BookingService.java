package bookings;

import bookings.Booking.Status;
import java.time.Clock;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.springframework.stereotype.Service;

@Service
public class BookingService {
  private static final int WEEK = 7;
  private static final int FREE_CANCELLATION_DAYS = 3;

  private final BookingRepository repository;
  private final PaymentGateway payments;
  private final Notifier notifier;
  private final Clock clock;

  public BookingService(
      BookingRepository repository, PaymentGateway payments, Notifier notifier, Clock clock) {
    this.repository = repository;
    this.payments = payments;
    this.notifier = notifier;
    this.clock = clock;
  }

  public Booking book(BookingRequest request) {
    if (request.arrival().isBefore(LocalDate.now(clock))) {
      throw new InvalidBookingException("arrival is in the past");
    }
    if (request.guests() > request.room().beds) {
      throw new InvalidBookingException("too many guests for the room");
    }
    if (isTaken(request)) {
      throw new BookingConflictException("room is taken");
    }
    long cents = request.room().centsPerNight * request.nights();
    if (request.nights() >= WEEK) {
      cents = cents * 90 / 100;
    }
    String chargeId = payments.charge(request.email(), cents);
    Booking booking =
        repository.save(
            new Booking(
                repository.nextId(),
                request.email(),
                request.room(),
                request.arrival(),
                request.nights(),
                cents,
                chargeId,
                Status.CONFIRMED));
    notifier.send(booking.email(), "Booking " + booking.id() + " is confirmed");
    return booking;
  }

  public Booking find(long id) {
    return repository.findById(id).orElseThrow(() -> new BookingNotFoundException(id));
  }

  public List<Booking> list(Status status) {
    return repository.findAll().stream()
        .filter(booking -> status == null || booking.status() == status)
        .toList();
  }

  /** Refunds all of the price, or half of it if the arrival is near. */
  public Booking cancel(long id) {
    Booking booking = find(id);
    if (booking.status() != Status.CONFIRMED) {
      throw new BookingConflictException("booking is " + booking.status());
    }
    long daysLeft = ChronoUnit.DAYS.between(LocalDate.now(clock), booking.arrival());
    long refund = daysLeft >= FREE_CANCELLATION_DAYS ? booking.cents() : booking.cents() / 2;
    payments.refund(booking.chargeId(), refund);
    notifier.send(booking.email(), "Booking " + id + " is cancelled");
    return repository.save(booking.with(Status.CANCELLED));
  }

  public Booking checkIn(long id) {
    Booking booking = find(id);
    if (booking.status() != Status.CONFIRMED) {
      throw new BookingConflictException("booking is " + booking.status());
    }
    if (LocalDate.now(clock).isBefore(booking.arrival())) {
      throw new BookingConflictException("too early to check in");
    }
    return repository.save(booking.with(Status.CHECKED_IN));
  }

  private boolean isTaken(BookingRequest request) {
    LocalDate departure = request.arrival().plusDays(request.nights());
    return repository.findAll().stream()
        .filter(other -> other.room() == request.room() && other.status() != Status.CANCELLED)
        .anyMatch(
            other ->
                other.arrival().isBefore(departure)
                    && request.arrival().isBefore(other.departure()));
  }
}
