package jcuhash;

/** How {@link BulkMap#merge} combines a key's values. */
public enum Merge {
  /** Integer sums wrap. Floating-point sums may differ in rounding between runs. */
  SUM,

  /** As {@link Math#min}: NaN wins, and -0.0 is below 0.0. */
  MIN,

  /** As {@link Math#max}: NaN wins, and 0.0 is above -0.0. */
  MAX
}
