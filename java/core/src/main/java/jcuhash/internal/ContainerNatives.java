package jcuhash.internal;

import org.jspecify.annotations.Nullable;

/**
 * Creating, copying, storing and closing the four containers, and the calls that they share. A
 * method that makes one returns its handle. Kinds and types are {@link Codes}; a set and an index
 * ignore the value type. A frame's code is followed by those of its fields.
 */
public final class ContainerNatives {
  private ContainerNatives() {}

  /** The options are as {@code Options.packed} gives them. */
  public static native long create(
      int kind, Resource device, int[] keyType, int[] valueType, long[] options);

  /** Makes a multimap. */
  public static native long build(Resource device, Operand keys, Operand values);

  /** Makes a reader of the stored form, for {@link Streams#read}. */
  public static native long openReader(
      int kind, Resource device, int[] keyType, int[] valueType, long @Nullable [] options);

  public static native long copyTo(Resource container, Resource device);

  /** Makes a writer of the stored form, for {@link Streams#write}. */
  public static native long openWriter(Resource container);

  public static native long size(Resource container);

  public static native long bytes(Resource container);

  public static native long capacity(Resource container);

  public static native void rehash(Resource container, long keys);

  public static native void advanceTime(Resource container, long now);

  public static native long idLimit(Resource index);

  public static native void clear(Resource container);

  /** The build attempts, the stash's size, and then the probe histogram. */
  public static native long[] statistics(Resource container);

  public static native void release(long container);
}
