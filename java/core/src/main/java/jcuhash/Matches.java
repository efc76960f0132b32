package jcuhash;

/**
 * The result of a join on the multimap's device: one match for each value of each key asked for, by
 * row and then in the order in which the multimap was given them. It outlives the multimap.
 *
 * @param <V> the array type of the values
 */
public final class Matches<V> implements AutoCloseable {
  private final Column<long[]> rows;
  private final Column<V> values;

  Matches(Column<long[]> rows, Column<V> values) {
    this.rows = rows;
    this.values = values;
  }

  /** {@return for each match, the row of the key that was asked for} */
  public Column<long[]> rows() {
    return rows;
  }

  /** {@return for each match, the value} */
  public Column<V> values() {
    return values;
  }

  /** Closes both columns. */
  @Override
  public void close() {
    rows.close();
    values.close();
  }

  @Override
  public String toString() {
    return "Matches[rows=" + rows + ", values=" + values + "]";
  }
}
