package jcuhash;

/**
 * Keys and their values or ids, on a table's device and in no promised order. They are a copy,
 * which outlives the table.
 *
 * @param <K> the array type of the keys
 * @param <V> the array type of the values
 */
public final class Entries<K, V> implements AutoCloseable {
  private final Column<K> keys;
  private final Column<V> values;

  Entries(Column<K> keys, Column<V> values) {
    this.keys = keys;
    this.values = values;
  }

  /** {@return each key once} */
  public Column<K> keys() {
    return keys;
  }

  /** {@return the value of the key in the same row} */
  public Column<V> values() {
    return values;
  }

  /** Closes both columns. */
  @Override
  public void close() {
    keys.close();
    values.close();
  }

  @Override
  public String toString() {
    return "Entries[keys=" + keys + ", values=" + values + "]";
  }
}
