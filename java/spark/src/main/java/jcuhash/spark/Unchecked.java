package jcuhash.spark;

/** Throws what is checked to Java, as Spark's own code does without declaring it. */
final class Unchecked {
  private Unchecked() {}

  /** It never returns. The result lets a caller write {@code throw}. */
  @SuppressWarnings("unchecked")
  static <T extends Throwable> RuntimeException raise(Throwable error) throws T {
    throw (T) error;
  }
}
