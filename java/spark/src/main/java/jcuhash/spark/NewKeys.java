package jcuhash.spark;

import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;

/** An index's rows before the shuffle: a partition's keys, less those that it has met lately. */
final class NewKeys implements Iterator<InternalRow> {
  /** It forgets all once it holds this many keys or bytes, which bounds a task's memory. */
  private static final int REMEMBERED_KEYS = 1 << 20;

  private static final int REMEMBERED_BYTES = 1 << 24;

  private final Iterator<RowBuffer> batches;
  private final KeyedRows met;
  private int next;

  NewKeys(Iterator<InternalRow> rows, KeyedInput input, KeyedInput keysAlone) {
    UnsafeProjection toKeys = input.toKeys();
    batches = Batches.of(keysAlone, rows, (batch, row) -> batch.add(toKeys.apply(row)));
    met = new KeyedRows(keysAlone, Tasks.device());
    Tasks.atEnd(met::close);
  }

  @Override
  public boolean hasNext() {
    while (next == met.rows().size() && batches.hasNext()) {
      if (next >= REMEMBERED_KEYS || met.rows().bytes() >= REMEMBERED_BYTES) {
        met.clear();
        next = 0;
      }
      met.add(batches.next(), false);
    }
    return next < met.rows().size();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return met.rows().get(next++);
  }
}
