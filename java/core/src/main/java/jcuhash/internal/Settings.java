package jcuhash.internal;

/** The names of the system properties. */
final class Settings {
  static final String DEVICE = Unshaded.text("<jcuhash.device>");
  static final String LIBRARY_PATH = Unshaded.text("<jcuhash.library.path>");
  static final String TMPDIR = Unshaded.text("<jcuhash.tmpdir>");

  private Settings() {}
}
