package parcels;

/** How heavy something is. */
public record Weight(long grams) {
  /** Reads a weight such as "2kg" or "500g". */
  public static Weight parse(String text) {
    if (!text.matches("\\d{1,5}k?g")) {
      throw new IllegalArgumentException("unknown unit");
    }
    long number = Long.parseLong(text.replaceAll("\\D", ""));
    return new Weight(text.endsWith("kg") ? number * 1000 : number);
  }

  /** Gives the postage in cents. */
  public int postage() {
    if (grams <= 500) {
      return 190;
    }
    return grams <= 2000 ? 490 : 990;
  }
}
