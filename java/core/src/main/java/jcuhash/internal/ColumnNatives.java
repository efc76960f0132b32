package jcuhash.internal;

/**
 * The native side of {@link jcuhash.Column}. A method that makes columns, here or elsewhere,
 * returns the handle, the address, the length and the packed type of each, and of each field of a
 * frame.
 */
public final class ColumnNatives {
  public static final int NUMBERS_PER_COLUMN = 4;

  private ColumnNatives() {}

  public static native long[] allocate(Resource device, int type, long length);

  public static native long[] wrap(Resource device, int type, long address, long length);

  public static native long[] copyTo(Operand source, Resource device);

  public static native void copy(Operand source, Operand target);

  /** As {@link #copy}, with the bits of {@code missing} for each null. */
  public static native void copyFilling(Operand source, long missing, Operand target);

  public static native long[] take(Operand source, Operand rows);

  public static native long[] filter(Operand source, Operand keep);

  /** The rows that are largest or smallest in one field. The names are for messages. */
  public static native long[] extremes(
      Operand frame, String[] names, int field, int count, boolean largest);

  /** The operand's fields are the frames. */
  public static native long[] concat(Operand frames, Resource device);

  public static native long[] partition(Operand frame, int parts, int[] keys);

  public static native long nullCount(Operand source);

  public static native void nulls(Operand source, Operand out);

  /** Makes the next block of {@link ObjectRows}, from row {@code from} on. */
  static native byte[] readRows(Operand source, long from, int[] lengths);

  /** The bytes of one element of this type on a device. */
  static native int width(int type);

  /** Tells the library that the program's own kernels may use the column from now on. */
  public static native void lendAddress(Resource column);

  public static native void release(long column);

  /** The native library calls this. */
  private static byte[] newBytes(int length) {
    return new byte[length];
  }
}
