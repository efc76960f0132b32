package jcuhash;

/** The rows of a join as their numbers on each side, on the join's device. It outlives the join. */
public final class RowPairs implements AutoCloseable {
  private final Column<int[]> left;
  private final Column<int[]> right;

  RowPairs(Column<int[]> left, Column<int[]> right) {
    this.left = left;
    this.right = right;
  }

  /** {@return each row's number on the left, or -1} */
  public Column<int[]> left() {
    return left;
  }

  /** {@return each row's number on the right, or -1} */
  public Column<int[]> right() {
    return right;
  }

  /** Closes both columns. */
  @Override
  public void close() {
    left.close();
    right.close();
  }

  @Override
  public String toString() {
    return "RowPairs[left=" + left + ", right=" + right + "]";
  }
}
