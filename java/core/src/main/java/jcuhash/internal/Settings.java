package jcuhash.internal;

/** The system properties. */
final class Settings {
  static final String DEVICE = Unshaded.text("<jcuhash.device>");
  static final String LIBRARY_PATH = Unshaded.text("<jcuhash.library.path>");
  static final String THREADS = Unshaded.text("<jcuhash.threads>");
  static final String TMPDIR = Unshaded.text("<jcuhash.tmpdir>");

  private Settings() {}

  /** The most threads that compute. */
  static int threads() {
    String value = System.getProperty(THREADS, "").strip();
    if (value.isEmpty()) {
      return Runtime.getRuntime().availableProcessors();
    }
    if (!value.matches("[1-9][0-9]{0,3}")) {
      throw new IllegalArgumentException(
          "the property %s must be a number from 1 to 9999, not \"%s\"".formatted(THREADS, value));
    }
    return Integer.parseInt(value);
  }
}
