package jcuhash.internal;

import java.io.IOException;

/**
 * The native side of {@link jcuhash.GroupBy}. The names are for messages. Columns come back as from
 * {@link ColumnNatives}.
 */
public final class GroupByNatives {
  private GroupByNatives() {}

  /**
   * The first {@code keys} fields are the keys. An aggregate is three numbers: its {@link
   * Codes.Function}, its field, and its second field or the bits of its share.
   */
  public static native long[] group(
      Resource device, Operand rows, String[] names, int keys, long[] aggregates);

  public static native long createGroupBy(
      Resource device, int[] types, String[] names, int keys, long[] aggregates);

  public static native void add(Resource groupBy, Operand batch);

  public static native long size(Resource groupBy);

  public static native long groupByBytes(Resource groupBy);

  public static native long[] result(Resource groupBy);

  public static native void releaseGroupBy(long groupBy);

  public static native void merge(Resource groupBy, Resource other);

  public static native long[] drain(Resource groupBy, int key, long bound);

  public static native long copyTo(Resource groupBy, Resource device);

  /**
   * For {@link Streams#write}.
   *
   * @param zones each field's time zone, or ""
   * @param ordered the fields that have a dictionary's order
   * @param aggregates their names
   */
  public static native long writer(
      Resource groupBy, String[] zones, int[] ordered, String[] aggregates);

  /** For {@link Streams#read}, which then returns what was stored. */
  public static native long reader(Resource device);

  /**
   * The number of keys, and of columns. Then two numbers for each column: its type, and 1 if it has
   * a dictionary's order. Then three for each aggregate, as for {@link #group}.
   */
  public static native long[] storedNumbers(Resource stored);

  /** Each column's name and time zone, and then each aggregate's name; "" for none. */
  public static native String[] storedTexts(Resource stored);

  /** {@code fields} has each stored column's position in the batches to come. */
  public static native long restore(Resource device, Resource stored, int[] fields)
      throws IOException;

  public static native void releaseStored(long stored);
}
