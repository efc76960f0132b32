package jcuhash;

import jcuhash.internal.Codes.Joining;

/** Which rows a {@link Join} gives. They come by left row, and then by right row. */
public enum JoinType {
  /** Each pair of rows whose keys match. */
  INNER(Joining.INNER),
  /** Those, and each left row without a match. */
  LEFT(Joining.LEFT),
  /** Those, and at the end each right row that no left row has matched, in their order. */
  FULL(Joining.FULL),
  /** Each left row that has a match. */
  SEMI(Joining.SEMI),
  /** Each left row that has none. */
  ANTI(Joining.ANTI),
  /**
   * The rows of {@link #INNER}, and then the last rows of {@link #FULL}, with that one's key types.
   */
  RIGHT(Joining.RIGHT),
  /** Each right row that has a match, once, in their order and with all their columns. */
  RIGHT_SEMI(Joining.RIGHT_SEMI),
  /** Likewise each right row that has none. */
  RIGHT_ANTI(Joining.RIGHT_ANTI);

  final int code;

  JoinType(Joining code) {
    this.code = code.ordinal();
  }
}
