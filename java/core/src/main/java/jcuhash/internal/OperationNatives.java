package jcuhash.internal;

import org.jspecify.annotations.Nullable;

/** The containers' calls that take or return a batch. */
public final class OperationNatives {
  private OperationNatives() {}

  /**
   * Runs a {@link Codes.Write}, and returns the rows added, existing and failed. The keys are
   * followed by a map's values, and then by the call's outputs.
   */
  public static native long[] insert(
      Resource container,
      int operation,
      Operand keys,
      @Nullable Operand second,
      @Nullable Operand third);

  /** Runs a {@link Codes.Lookup}. Only {@code GET} reads {@code missing}, a value's bits. */
  public static native void lookUp(
      Resource container, int operation, Operand keys, long missing, Operand out);

  public static native long remove(Resource container, Operand keys);

  /** Makes a column of the keys and, for a map, one of the values. */
  public static native long[] contents(Resource container);

  /** Makes a column of the ids' keys. */
  public static native long[] takeKeys(Resource index, Operand ids);

  /** Makes a column of the keys' values. */
  public static native long[] takeValues(Resource map, Operand keys);

  /** Makes a column of the keys that left and, unless it is a set, one of their values or ids. */
  public static native long[] expire(Resource container, long before);

  /** Makes what {@link #expire} does. */
  public static native long[] evict(Resource container, long count);

  /** Makes a column of the rows and one of the values. */
  public static native long[] getAll(Resource container, Operand keys);
}
