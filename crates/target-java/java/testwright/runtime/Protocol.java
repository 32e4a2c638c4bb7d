package testwright.runtime;

/** Generated from the host's protocol.rs by src/harness/tests/protocol.rs. */
final class Protocol {
  static final int DESCRIPTOR_MEMORY = 3;
  static final int DESCRIPTOR_REQUESTS = 4;
  static final int DESCRIPTOR_RESPONSES = 5;

  static final int AT_MEMORY_SIZE = 0;
  static final int AT_SURROUNDINGS = 4;
  static final int AT_DETAIL = 8;
  static final int AT_PROGRAMS = 12;
  static final int AT_FINISHED = 16;
  static final int AT_RETURNED = 20;
  static final int AT_RESPONSE_LENGTH = 24;
  static final int AT_DENIED = 28;
  static final int AT_DEATH = 32;
  static final int AT_MUTANT = 36;
  static final int AT_TRACED = 40;
  static final int AT_VARIATION = 44;
  static final int AT_LAST_WORDS = 48;
  static final int AT_FAILED = 2100;
  static final int AT_PULSE = 65532;
  static final int AT_REQUEST = 65536;
  static final int AT_RESPONSE = 16842752;
  static final int AT_NOVELTY = 33619968;
  static final int AT_TABLE = 34668544;

  static final int LIMIT_MESSAGE = 2048;
  static final int LIMIT_CALLS = 4096;
  static final int LIMIT_DEPTH = 200;
  static final int LIMIT_RECORDED_BYTES = 4194304;

  static final int ROOM_DIGESTS = 65536;
  static final int ROOM_WHOLE = 3145728;
  static final int ROOM_LEAST = 64;

  static final int MUTANT_NONE = -1;

  static final int DETAIL_NOVEL = 0;
  static final int DETAIL_REGIONS = 1;
  static final int DETAIL_VALUES = 2;
  static final int DETAIL_COMPARISONS = 3;
  static final int DETAIL_PATIENT = 4;
  static final int DETAIL_DIGESTS = 5;
  static final int DETAIL_WHOLE = 6;
  static final int DETAIL_VARIED = 7;
  static final int DETAIL_SIFT = 8;

  static final int SOURCE_CLOCK = 1;
  static final int SOURCE_CHANCE = 2;
  static final int SOURCE_THREADS = 4;
  static final int SOURCE_VARIABLE = 8;
  static final int SOURCE_MACHINE = 16;
  static final int SOURCE_PATH = 32;
  static final int SOURCE_ARGUMENTS = 64;

  static final int ARGUMENT_LITERAL = 0;
  static final int ARGUMENT_VALUE = 1;
  static final int ARGUMENT_ERROR = 2;
  static final int ARGUMENT_NULL = 3;

  static final int END_COMPLETED = 0;
  static final int END_STOPPED = 1;
  static final int END_MISMATCHED = 2;
  static final int END_PANICKED = 3;
  static final int END_OUT_OF_STEPS = 4;
  static final int END_ABORTED = 5;
  static final int END_DENIED = 6;

  static final int DEATH_ABORTED = 1;
  static final int DEATH_OUT_OF_STEPS = 2;
  static final int DEATH_OUT_OF_TIME = 3;
  static final int DEATH_OUT_OF_MEMORY = 4;
  static final int DEATH_RETIRED = 5;
  static final int DEATH_ANNOUNCED = 6;
  static final int DEATH_REFUSED = 7;

  static final int TAG_BOOL = 0;
  static final int TAG_SIGNED = 1;
  static final int TAG_UNSIGNED = 2;
  static final int TAG_FLOAT = 3;
  static final int TAG_CHAR = 4;
  static final int TAG_TEXT = 5;
  static final int TAG_BYTES = 6;
  static final int TAG_LIST = 7;
  static final int TAG_UNORDERED = 8;
  static final int TAG_VARIANT = 9;
  static final int TAG_UNKNOWN = 10;
  static final int TAG_DIGEST = 11;
  static final int TAG_NULL = 12;
  static final int TAG_PRESENT = 13;
  static final int TAG_DYNAMIC = 14;

  private Protocol() {}
}
