package jcuhash.internal;

import org.jspecify.annotations.Nullable;

/** The containers' calls that take or give batches. */
public final class OperationNatives {
  // The operations of insert.
  public static final int PUT = 0;
  public static final int PUT_IF_ABSENT = 1;
  public static final int SUM = 2;
  public static final int MIN = 3;
  public static final int MAX = 4;
  public static final int INCREMENT = 5;
  public static final int ADD = 6;

  // The operations of lookUp.
  public static final int GET = 7;
  public static final int CONTAINS = 8;
  public static final int IDS_OF = 9;
  public static final int KEYS_OF = 10;
  public static final int COUNT = 11;

  private OperationNatives() {}

  /**
   * Returns the rows added, existing and failed. {@code other} is a map's values, or the output of
   * a set or an index.
   */
  public static native long[] insert(
      Resource table, int operation, Batch keys, @Nullable Batch other);

  /** Only {@link #GET} reads {@code missing}, which holds a value's bits. */
  public static native void lookUp(
      Resource table, int operation, Batch keys, long missing, Batch out);

  public static native long remove(Resource table, Batch keys);

  /** Makes a column of the keys and, for a map, one of the values. */
  public static native long[] contents(Resource table);

  /** Makes a column of the rows and one of the values. */
  public static native long[] getAll(Resource table, Batch keys);
}
