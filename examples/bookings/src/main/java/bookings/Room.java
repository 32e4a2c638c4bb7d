package bookings;

public enum Room {
  SINGLE(1, 8_000),
  DOUBLE(2, 12_000),
  SUITE(4, 25_000);

  final int beds;
  final long centsPerNight;

  Room(int beds, long centsPerNight) {
    this.beds = beds;
    this.centsPerNight = centsPerNight;
  }
}
