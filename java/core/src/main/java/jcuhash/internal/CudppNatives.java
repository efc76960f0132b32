package jcuhash.internal;

import org.jspecify.annotations.Nullable;

/**
 * CUDPP's functions. A failure carries a {@code CUDPPResult}. A pointer travels as its base and its
 * offset, so that an offset cannot lead from one allocation into another.
 */
public final class CudppNatives {
  private CudppNatives() {}

  /**
   * {@return a new library handle}
   *
   * @param device {@link DeviceProperty#value()}
   */
  public static native long create(@Nullable String device);

  /**
   * Destroys a library handle.
   *
   * @param library the handle
   */
  public static native void destroy(long library);

  /**
   * {@return the handle of a new table}
   *
   * @param library a library handle
   * @param type a {@code CUDPPHashTableType}
   * @param inputSize the expected number of keys
   * @param spaceUsage slots per key
   */
  public static native long createTable(long library, int type, int inputSize, float spaceUsage);

  /**
   * Destroys a table.
   *
   * @param library a library handle
   * @param table the table's handle
   */
  public static native void destroyTable(long library, long table);

  /**
   * Replaces a table's contents.
   *
   * @param table the table's handle
   * @param keys the base of the keys
   * @param keysOffset their offset
   * @param values the base of the values
   * @param valuesOffset their offset
   * @param rows the number of keys
   */
  public static native void insert(
      long table, long keys, long keysOffset, long values, long valuesOffset, long rows);

  /**
   * Looks keys up.
   *
   * @param table the table's handle
   * @param keys the base of the keys
   * @param keysOffset their offset
   * @param out the base of the output
   * @param outOffset its offset
   * @param rows the number of keys
   */
  public static native void retrieve(
      long table, long keys, long keysOffset, long out, long outOffset, long rows);

  /**
   * {@return the number of values in a multivalue table}
   *
   * @param table the table's handle
   */
  public static native int valuesSize(long table);

  /**
   * {@return the address of a multivalue table's values}
   *
   * @param table the table's handle
   */
  public static native long allValues(long table);
}
