package jcuhash.internal;

/**
 * The native side of {@link jcuhash.Column}. A method that makes columns, here or elsewhere,
 * returns the handle, the address and the length of each.
 */
public final class ColumnNatives {
  /** The numbers that describe one column. */
  public static final int NUMBERS = 3;

  private ColumnNatives() {}

  public static native long[] allocate(Resource device, int type, long length);

  public static native long[] wrap(Resource device, int type, long address, long length);

  public static native long[] copyTo(Operand source, Resource device);

  public static native void copy(Operand source, Operand target);

  public static native void release(long column);
}
