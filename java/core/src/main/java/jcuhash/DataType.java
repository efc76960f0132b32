package jcuhash;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Array;
import jcuhash.internal.Codes.Type;
import jcuhash.internal.Operand;

/**
 * The type of a batch's elements.
 *
 * @param <A> the Java array that holds such a batch
 */
public final class DataType<A> {
  /** 32-bit integers: keys, values, ids and counts. */
  public static final DataType<int[]> INT = new DataType<>(Type.INT, Integer.BYTES, int[].class);

  /** 64-bit integers: keys, values and row numbers. */
  public static final DataType<long[]> LONG = new DataType<>(Type.LONG, Long.BYTES, long[].class);

  /** 32-bit floating-point values. */
  public static final DataType<float[]> FLOAT =
      new DataType<>(Type.FLOAT, Float.BYTES, float[].class);

  /** 64-bit floating-point values. */
  public static final DataType<double[]> DOUBLE =
      new DataType<>(Type.DOUBLE, Double.BYTES, double[].class);

  /** Flags of one byte, 0 or 1. */
  public static final DataType<boolean[]> BOOLEAN =
      new DataType<>(Type.BOOLEAN, Byte.BYTES, boolean[].class);

  final Type code;
  final int width;
  private final Class<A> arrayClass;

  private DataType(Type code, int width, Class<A> arrayClass) {
    this.code = code;
    this.width = width;
    this.arrayClass = arrayClass;
  }

  /** {@return the constant's name} */
  @Override
  public String toString() {
    return code.name();
  }

  A newArray(int length) {
    return arrayClass.cast(Array.newInstance(arrayClass.componentType(), length));
  }

  /** Checks the argument {@code argument}, which through a raw type may be any object. */
  Operand operandOf(A array, String argument) {
    if (requireNonNull(array, argument).getClass() != arrayClass) {
      throw new IllegalArgumentException(
          "%s must be of type %s, not %s"
              .formatted(argument, arrayClass.getTypeName(), array.getClass().getTypeName()));
    }
    return Operand.ofArray(array, code, width);
  }
}
