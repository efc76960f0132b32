package jcuhash.internal;

/**
 * Lets the native library read the fields of {@link Resource} and {@link Batch} without a search.
 */
final class Fields {
  private Fields() {}

  static native void learn();
}
