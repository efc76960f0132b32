package jcuhash.internal;

/**
 * The life of the four containers, and what they have in common. A method that makes one returns
 * its handle. A set and an index ignore the type of the values.
 */
public final class TableNatives {
  public static final int MAP = 0;
  public static final int SET = 1;
  public static final int INDEX = 2;
  public static final int MULTIMAP = 3;

  private TableNatives() {}

  /** A space usage or a number of hash functions of 0 leaves the choice to the library. */
  public static native long create(
      int kind,
      Resource device,
      int keyType,
      int valueType,
      long expectedSize,
      boolean fixedCapacity,
      boolean seeded,
      long seed,
      double spaceUsage,
      int hashFunctions);

  /** Makes a multimap. */
  public static native long build(Resource device, Batch keys, Batch values);

  /** Makes a reader of the stored form, for {@link Streams#read}. */
  public static native long openReader(int kind, Resource device, int keyType, int valueType);

  public static native long copyTo(Resource table, Resource device);

  /** Makes a writer of the stored form, for {@link Streams#write}. */
  public static native long openWriter(Resource table);

  public static native long size(Resource table);

  public static native long bytes(Resource table);

  public static native long capacity(Resource table);

  public static native void rehash(Resource table, long keys);

  public static native void clear(Resource table);

  /** The build attempts, the stash's size, and then the probe histogram. */
  public static native long[] statistics(Resource table);

  public static native void release(long table);
}
