package jcuhash.spark;

import jcuhash.Device;
import jcuhash.KeyIndex;

/**
 * The first row of each key. The keys lie in an index on a device, and an id is the number of its
 * row on the heap. Once it is filled, any number of tasks may read it.
 */
final class KeyedRows implements AutoCloseable {
  private final KeyedInput input;
  private final KeyBatch keys;
  private final KeyIndex<?> index;
  private RowBuffer rows;

  KeyedRows(KeyedInput input, Device device) {
    this.input = input;
    this.keys = new KeyBatch(input);
    this.rows = input.newBuffer();
    this.index = keys.newIndex(device);
  }

  RowBuffer rows() {
    return rows;
  }

  /**
   * Takes rows whose keys have no null. With {@code unique}, a key that comes again is an error.
   */
  void add(RowBuffer batch, boolean unique) {
    int[] ids = keys.of(batch.size(), batch::get).addTo(index);
    for (int row = 0; row < batch.size(); row++) {
      if (ids[row] == rows.size()) {
        rows.add(batch.get(row));
      } else if (unique) {
        throw input.repeated(batch.get(row));
      }
    }
  }

  /** The number of each key's row, or -1. */
  int[] find(KeyBatch wanted) {
    return wanted.findIn(index);
  }

  void clear() {
    index.clear();
    rows.clear();
  }

  /** Drops the rows too, since Spark keeps what a task's listeners refer to until it ends. */
  @Override
  public void close() {
    index.close();
    rows = input.newBuffer();
  }
}
