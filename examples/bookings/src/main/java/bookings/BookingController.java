package bookings;

import jakarta.validation.Valid;
import java.net.URI;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/bookings")
public class BookingController {
  private final BookingService service;

  public BookingController(BookingService service) {
    this.service = service;
  }

  @PostMapping
  public ResponseEntity<Booking> create(@Valid @RequestBody BookingRequest request) {
    Booking booking = service.book(request);
    return ResponseEntity.created(URI.create("/bookings/" + booking.id())).body(booking);
  }

  @GetMapping
  public List<Booking> list(@RequestParam(required = false) Booking.Status status) {
    return service.list(status);
  }

  @GetMapping("/{id}")
  public Booking get(@PathVariable long id) {
    return service.find(id);
  }

  @DeleteMapping("/{id}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  public void cancel(@PathVariable long id) {
    service.cancel(id);
  }

  @PostMapping("/{id}/check-in")
  public Booking checkIn(@PathVariable long id) {
    return service.checkIn(id);
  }
}
