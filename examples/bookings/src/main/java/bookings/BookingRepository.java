package bookings;

import java.util.List;
import java.util.Optional;

public interface BookingRepository {
  long nextId();

  Booking save(Booking booking);

  Optional<Booking> findById(long id);

  List<Booking> findAll();
}
