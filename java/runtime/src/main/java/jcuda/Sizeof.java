package jcuda;

/** Sizes in bytes. */
public final class Sizeof {
  /** The size of the type {@code byte}. */
  public static final int BYTE = Byte.BYTES;

  /** The size of the type {@code char}. */
  public static final int CHAR = Character.BYTES;

  /** The size of the type {@code short}. */
  public static final int SHORT = Short.BYTES;

  /** The size of the type {@code int}. */
  public static final int INT = Integer.BYTES;

  /** The size of the type {@code float}. */
  public static final int FLOAT = Float.BYTES;

  /** The size of the type {@code long}. */
  public static final int LONG = Long.BYTES;

  /** The size of the type {@code double}. */
  public static final int DOUBLE = Double.BYTES;

  /** The size of a native pointer. */
  public static final int POINTER = Long.BYTES;

  private Sizeof() {}
}
