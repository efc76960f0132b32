package jcuhash.internal;

/** The native side of {@code KernelView}. */
public final class KernelViewNatives {
  private KernelViewNatives() {}

  /** Returns the view's handle. */
  public static native long open(Resource container);

  public static native long[] words(Resource view);

  public static native String header();

  public static native void release(long view);
}
