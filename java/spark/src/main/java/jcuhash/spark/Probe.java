package jcuhash.spark;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/**
 * Streams a partition's rows through a table, a batch at a time. Each row arrives with a column for
 * its value and, last, its key as a long. It is copied once, and the value is set in the copy.
 */
final class Probe implements Iterator<InternalRow> {
  /** A batch of wide rows ends once it has this many bytes. */
  private static final int BATCH_BYTES = 4 << 20;

  private final Iterator<InternalRow> input;
  private final ValueTable table;
  private final Shape shape;
  private final Runnable afterLastRow;

  private final long[] keys = new long[Tasks.BATCH_ROWS];
  private final long[] values = new long[Tasks.BATCH_ROWS];
  private final boolean[] found = new boolean[Tasks.BATCH_ROWS];
  private final int[] starts = new int[Tasks.BATCH_ROWS + 1];
  private final UnsafeRow current;
  private byte[] page = new byte[0];
  private int length;
  private int next;

  /** How many columns the rows have, and which is for the value. */
  record Shape(int columns, int valuePlace, ValueType type) implements Serializable {
    int keyPlace() {
      return columns - 1;
    }
  }

  Probe(Iterator<InternalRow> input, Shape shape, ValueTable table, Runnable afterLastRow) {
    this.input = input;
    this.shape = shape;
    this.table = table;
    this.afterLastRow = afterLastRow;
    this.current = new UnsafeRow(shape.columns());
  }

  @Override
  public boolean hasNext() {
    if (next == length) {
      if (input.hasNext()) {
        takeBatch();
      } else {
        afterLastRow.run();
      }
    }
    return next < length;
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    current.pointTo(
        page, Platform.BYTE_ARRAY_OFFSET + starts[next], starts[next + 1] - starts[next]);
    if (found[next] && !current.isNullAt(shape.keyPlace())) {
      shape.type().write(current, shape.valuePlace(), values[next]);
    }
    next++;
    return current;
  }

  private void takeBatch() {
    next = 0;
    for (length = 0;
        length < keys.length && starts[length] < BATCH_BYTES && input.hasNext();
        length++) {
      UnsafeRow row = (UnsafeRow) input.next();
      int end = Math.addExact(starts[length], row.getSizeInBytes());
      if (end > page.length) {
        page = Arrays.copyOf(page, Math.max(end, Math.min(2 * end, BATCH_BYTES)));
      }
      row.writeToMemory(page, Platform.BYTE_ARRAY_OFFSET + starts[length]);
      starts[length + 1] = end;
      keys[length] = row.getLong(shape.keyPlace());
    }
    table.get(keys, length, values, found);
  }
}
