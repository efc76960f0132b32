package jcuhash.internal;

/** Text that stays the same in a shaded jar. */
public final class Unshaded {
  private Unshaded() {}

  /**
   * A shade plugin rewrites every string constant that starts as a moved package does. Angle
   * brackets hide one from it.
   *
   * @param bracketed such as {@code "<jcuhash.device>"}
   * @return the text between the brackets
   */
  public static String text(String bracketed) {
    return bracketed.substring(1, bracketed.length() - 1);
  }
}
