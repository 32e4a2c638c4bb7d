package bookings;

import java.util.stream.Collectors;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.validation.FieldError;
import org.springframework.web.bind.MethodArgumentNotValidException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

@RestControllerAdvice
public class ErrorHandler {
  public record ApiError(String error) {}

  @ExceptionHandler(BookingNotFoundException.class)
  public ResponseEntity<ApiError> notFound(BookingNotFoundException e) {
    return error(HttpStatus.NOT_FOUND, e.getMessage());
  }

  @ExceptionHandler(BookingConflictException.class)
  public ResponseEntity<ApiError> conflict(BookingConflictException e) {
    return error(HttpStatus.CONFLICT, e.getMessage());
  }

  @ExceptionHandler(InvalidBookingException.class)
  public ResponseEntity<ApiError> invalid(InvalidBookingException e) {
    return error(HttpStatus.UNPROCESSABLE_ENTITY, e.getMessage());
  }

  @ExceptionHandler(PaymentDeclinedException.class)
  public ResponseEntity<ApiError> declined(PaymentDeclinedException e) {
    return error(HttpStatus.PAYMENT_REQUIRED, e.getMessage());
  }

  @ExceptionHandler(MethodArgumentNotValidException.class)
  public ResponseEntity<ApiError> malformed(MethodArgumentNotValidException e) {
    String fields =
        e.getFieldErrors().stream()
            .map(FieldError::getField)
            .distinct()
            .sorted()
            .collect(Collectors.joining(", "));
    return error(HttpStatus.BAD_REQUEST, "invalid " + fields);
  }

  private static ResponseEntity<ApiError> error(HttpStatus status, String message) {
    return ResponseEntity.status(status).body(new ApiError(message));
  }
}
