package jcuhash.internal;

/** Writes from users' kernels. */
public final class KernelWriterNatives {
  private KernelWriterNatives() {}

  /** Only a map reads {@code initial}, a value's bits. */
  public static native long open(Resource container, long newKeys, long initial);

  public static native long openEraser(Resource container);

  public static native long[] words(Resource writer);

  /** Waits, and returns the counts of added, failed and erased. */
  public static native long[] counts(Resource writer);

  public static native void release(long writer);
}
