package jcuhash.internal;

import org.jspecify.annotations.Nullable;

/**
 * CUDPP's functions. A failure carries a {@code CUDPPResult}. A pointer travels as its base and its
 * offset, so that an offset cannot lead from one allocation into another.
 */
public final class CudppNatives {
  private CudppNatives() {}

  /** Takes {@link DeviceProperty#value()}, and returns a library handle. */
  public static native long create(@Nullable String device);

  public static native void destroy(long library);

  /** Takes a {@code CUDPPHashTableType}, and returns the table's handle. */
  public static native long createTable(long library, int type, int inputSize, float spaceUsage);

  public static native void destroyTable(long library, long table);

  public static native void insert(
      long table, long keys, long keysOffset, long values, long valuesOffset, long rows);

  public static native void retrieve(
      long table, long keys, long keysOffset, long out, long outOffset, long rows);

  public static native int valuesSize(long table);

  /** The address of a multivalue table's values. */
  public static native long allValues(long table);

  /** Frees the tables on the calling thread's device, after {@link RuntimeNatives#start}. */
  public static native void resetTables();
}
