package jcuhash.internal;

/** The names of the system properties. They stay the same in a shaded jar. */
final class Settings {
  static final String DEVICE = property("-Djcuhash.device");
  static final String LIBRARY_PATH = property("-Djcuhash.library.path");
  static final String TMPDIR = property("-Djcuhash.tmpdir");

  private Settings() {}

  /** The shade plugin would rewrite a string constant that starts with the package's name. */
  private static String property(String option) {
    return option.substring("-D".length());
  }
}
