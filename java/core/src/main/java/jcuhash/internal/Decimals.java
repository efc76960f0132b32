package jcuhash.internal;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A decimal as a device holds it: its unscaled value in 16 bytes, the lowest first. */
final class Decimals {
  private static final int BYTES = 16;

  private Decimals() {}

  /** Whether the type holds the number exactly. */
  static boolean fits(BigDecimal number, TypeCode type) {
    return number.signum() == 0
        || (long) number.precision() - number.scale() <= type.detail() - type.scale()
            && number.stripTrailingZeros().scale() <= type.scale();
  }

  /** For a number that fits. */
  static byte[] encode(BigDecimal number, TypeCode type) {
    BigInteger unscaled = number.setScale(type.scale()).unscaledValue();
    ByteBuffer bytes = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return bytes
        .putLong(unscaled.longValue())
        .putLong(unscaled.shiftRight(Long.SIZE).longValue())
        .array();
  }

  static BigDecimal decode(byte[] bytes, int at, TypeCode type) {
    byte[] highFirst = new byte[BYTES];
    for (int i = 0; i < BYTES; i++) {
      highFirst[i] = bytes[at + BYTES - 1 - i];
    }
    return new BigDecimal(new BigInteger(highFirst), type.scale());
  }
}
