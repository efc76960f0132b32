package jcuhash;

import jcuhash.internal.Codes.Joining;

/** Which rows a {@link Join} gives. They come by left row, and then by right row. */
public enum JoinType {
  /** Each pair of rows whose keys match. */
  INNER(Joining.INNER),
  /** Those, and each left row without a match. */
  LEFT(Joining.LEFT),
  /** Those, and at the end each right row that this call did not match, in their order. */
  FULL(Joining.FULL),
  /** Each left row that has a match. */
  SEMI(Joining.SEMI),
  /** Each left row that has none. */
  ANTI(Joining.ANTI);

  final int code;

  JoinType(Joining code) {
    this.code = code.ordinal();
  }
}
