package jcuhash.internal;

/** Which optional parts the native library was built with. */
public final class FeatureNatives {
  private FeatureNatives() {}

  /** Whether it has the methods of {@link GraphNatives}. */
  public static native boolean hasGraph();
}
