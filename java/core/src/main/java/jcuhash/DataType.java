package jcuhash;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Array;
import jcuhash.internal.Batch;

/**
 * The type of a batch's elements.
 *
 * @param <A> the Java array that holds such a batch
 */
public final class DataType<A> {
  /** 32-bit integers: keys, values, ids and counts. */
  public static final DataType<int[]> INT = new DataType<>("INT", 0, Integer.BYTES, int[].class);

  /** 64-bit integers: keys, values and row numbers. */
  public static final DataType<long[]> LONG = new DataType<>("LONG", 1, Long.BYTES, long[].class);

  /** 32-bit floating-point values. */
  public static final DataType<float[]> FLOAT =
      new DataType<>("FLOAT", 2, Float.BYTES, float[].class);

  /** 64-bit floating-point values. */
  public static final DataType<double[]> DOUBLE =
      new DataType<>("DOUBLE", 3, Double.BYTES, double[].class);

  /** Flags of one byte, 0 or 1. */
  public static final DataType<boolean[]> BOOLEAN =
      new DataType<>("BOOLEAN", 4, Byte.BYTES, boolean[].class);

  /** The native library's number for this type. */
  final int code;

  final int width;
  private final String name;
  private final Class<A> arrayClass;

  private DataType(String name, int code, int width, Class<A> arrayClass) {
    this.name = name;
    this.code = code;
    this.width = width;
    this.arrayClass = arrayClass;
  }

  /** {@return the constant's name} */
  @Override
  public String toString() {
    return name;
  }

  A newArray(int length) {
    return arrayClass.cast(Array.newInstance(arrayClass.componentType(), length));
  }

  /** Checks the argument {@code argument}, which a raw type lets be any object. */
  Batch batchOf(A array, String argument) {
    if (requireNonNull(array, argument).getClass() != arrayClass) {
      throw new IllegalArgumentException(
          "%s must be of type %s, not %s"
              .formatted(argument, arrayClass.getTypeName(), array.getClass().getTypeName()));
    }
    return new Batch(Batch.ARRAY, code, width, array, 0, Array.getLength(array));
  }
}
