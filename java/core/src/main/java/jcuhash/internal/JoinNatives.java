package jcuhash.internal;

/**
 * The native side of {@link jcuhash.Join}. The names are for messages. Columns come back as from
 * {@link ColumnNatives}.
 */
public final class JoinNatives {
  private JoinNatives() {}

  public static native long buildJoin(Resource device, Operand right, String[] names, int[] keys);

  public static native long[] probe(
      Resource join, Operand left, String[] names, int[] keys, int how);

  public static native long[] rows(
      Resource join, Operand left, String[] names, int[] keys, int how);

  public static native long count(Resource join, Operand left, String[] names, int[] keys, int how);

  public static native long joinBytes(Resource join);

  public static native void releaseJoin(long join);

  public static native long createBuilder(Resource device, int[] types, String[] names, int[] keys);

  public static native void letNullsMatch(Resource builder);

  public static native void add(Resource builder, Operand batch);

  public static native long build(Resource builder);

  public static native void releaseBuilder(long builder);

  public static native long startProbe(
      Resource join, int[] types, String[] names, int[] keys, int how);

  public static native long[] next(Resource probe, Operand batch);

  public static native long[] finish(Resource probe);

  public static native void releaseProbe(long probe);
}
