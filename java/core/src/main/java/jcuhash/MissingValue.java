package jcuhash;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.math.BigInteger;

/** Converts the number that stands for an absent key or a null. */
final class MissingValue {
  private MissingValue() {}

  static long bits(Number missing, DataType<?> type) {
    return bits(missing, "missing", type);
  }

  /**
   * The argument {@code name} as it lies in memory in the given type. An integer type must hold it
   * exactly.
   */
  static long bits(Number missing, String name, DataType<?> type) {
    requireNonNull(missing, name);
    if (type.isVector()) {
      return bits(missing, name, DataType.of(type.code.element()));
    }
    if (type.equals(DataType.FLOAT)) {
      return Integer.toUnsignedLong(Float.floatToRawIntBits(missing.floatValue()));
    }
    if (type.equals(DataType.DOUBLE)) {
      return Double.doubleToRawLongBits(missing.doubleValue());
    }
    if (!type.isPrimitive() || type.equals(DataType.BOOLEAN)) {
      throw new IllegalArgumentException("no number can stand for a missing value of type " + type);
    }
    int unused = Long.SIZE - Byte.SIZE * type.code.width();
    if (!isLong(missing) || missing.longValue() << unused >> unused != missing.longValue()) {
      throw new IllegalArgumentException(
          name + " is " + missing + ", which the type " + type + " cannot hold exactly");
    }
    return missing.longValue() << unused >>> unused;
  }

  private static boolean isLong(Number number) {
    if (number instanceof BigInteger integer) {
      return integer.bitLength() < Long.SIZE;
    }
    if (number instanceof BigDecimal decimal) {
      try {
        decimal.longValueExact();
        return true;
      } catch (ArithmeticException inexact) {
        return false;
      }
    }
    // 2^63 narrows to the greatest long, which widens to 2^63 again.
    boolean floating = number instanceof Double || number instanceof Float;
    return number.doubleValue() == number.longValue()
        && !(floating && number.longValue() == Long.MAX_VALUE);
  }
}
