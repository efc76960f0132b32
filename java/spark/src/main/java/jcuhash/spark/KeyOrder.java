package jcuhash.spark;

/**
 * The order in which an index numbers its keys: by a code that mixes their bits, so that equal
 * ranges of it get equal shares of any keys. Each code is of one key.
 */
final class KeyOrder {
  private static final long FACTOR = 0xd6e8_feb8_6659_fd93L;

  /** Their product is 1, modulo 2^64. */
  private static final long INVERSE = 0xcfee_444d_8b59_a89bL;

  private KeyOrder() {}

  static long codeOf(long key) {
    return mix(key, FACTOR);
  }

  static long keyOf(long code) {
    return mix(code, INVERSE);
  }

  /** Which of so many ascending ranges a signed code lies in. */
  static int rangeOf(long code, int ranges) {
    return (int) (((code >> 32) - Integer.MIN_VALUE) * ranges >> 32);
  }

  /** Folding the halves undoes itself, so the same steps with the inverse undo all of this. */
  private static long mix(long bits, long factor) {
    return fold(fold(fold(bits) * factor) * factor);
  }

  private static long fold(long bits) {
    return bits ^ bits >>> 32;
  }
}
