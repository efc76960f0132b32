package jcuhash.internal;

/**
 * The native side of {@code jcuhash-arrow}. The methods that copy take the addresses of new
 * buffers, which must be large enough.
 */
public final class ArrowNatives {
  private ArrowNatives() {}

  /**
   * Makes a view, whose buffers the caller retains until {@link #release} has returned.
   *
   * @param vector its {@link Codes.Layout}, the width of an element, its length and its number of
   *     buffers; the address and size of each of those, the validity first; and then the same for
   *     any dictionary, or for the elements of lists
   */
  public static native long view(int type, long[] vector);

  /** Waits for the calls that use the view. */
  public static native void release(long view);

  /** Returns the handle of a block of the library's memory, with any contents. */
  public static native long allocate(long bytes);

  public static native long address(long block);

  public static native void free(long block);

  /** Returns the number of nulls. */
  public static native long copyValidity(Operand source, long validity);

  public static native void copyElements(Operand source, long elements);

  public static native long textBytes(Operand source);

  /**
   * Writes the offsets but for the first, as {@code endType}, and the {@code bytes} of the text.
   */
  public static native void copyText(Operand source, long ends, int endType, long text, long bytes);
}
