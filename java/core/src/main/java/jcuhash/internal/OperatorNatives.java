package jcuhash.internal;

/**
 * The native side of {@link jcuhash.GroupBy} and {@link jcuhash.Join}. The names are for messages.
 * Columns come back as from {@link ColumnNatives}.
 */
public final class OperatorNatives {
  private OperatorNatives() {}

  /**
   * The first {@code keys} fields are the keys. An aggregate is two numbers: its {@link
   * Codes.Function}, and its field.
   */
  public static native long[] group(
      Resource device, Operand rows, String[] names, int keys, int[] aggregates);

  public static native long createGroupBy(
      Resource device, int[] types, String[] names, int keys, int[] aggregates);

  public static native void add(Resource groupBy, Operand batch);

  public static native long size(Resource groupBy);

  public static native long groupByBytes(Resource groupBy);

  public static native long[] result(Resource groupBy);

  public static native void releaseGroupBy(long groupBy);

  public static native long buildJoin(Resource device, Operand right, String[] names, int[] keys);

  public static native long[] probe(
      Resource join, Operand left, String[] names, int[] keys, int how);

  public static native long[] rows(
      Resource join, Operand left, String[] names, int[] keys, int how);

  public static native long count(Resource join, Operand left, String[] names, int[] keys, int how);

  public static native long joinBytes(Resource join);

  public static native void releaseJoin(long join);
}
