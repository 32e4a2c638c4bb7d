package bookings;

import jakarta.validation.constraints.Email;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.NotNull;
import java.time.LocalDate;

public record BookingRequest(
    @NotBlank @Email String email,
    @NotNull Room room,
    @NotNull LocalDate arrival,
    @Min(1) @Max(30) int nights,
    @Min(1) int guests) {}
