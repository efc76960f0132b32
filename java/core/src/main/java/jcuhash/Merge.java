package jcuhash;

/** How {@link BulkMap#merge} combines a key's values. */
public enum Merge {
  /**
   * An integer sum is exact. If a key's total does not fit the value type, the call throws an
   * {@link ArithmeticException} that names such a key, and changes nothing. Only the total after
   * the call counts, the stored value included, so the order of the rows does not matter. A key
   * that a full table turns away has no total.
   *
   * <p>One call adds {@code FLOAT} values in double precision, and rounds each key's total once.
   * Floating-point sums may differ in rounding between runs.
   */
  SUM,

  /** As {@link Math#min}: NaN wins, and -0.0 is below 0.0. */
  MIN,

  /** As {@link Math#max}: NaN wins, and 0.0 is above -0.0. */
  MAX,

  /**
   * Integers wrap around as with Java's {@code +}, which suits checksums and counters. For
   * floating-point values it is {@link #SUM}.
   */
  WRAPPING_SUM
}
