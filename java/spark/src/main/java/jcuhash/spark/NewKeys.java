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

  /** If more of the rows than this are new by then, remembering costs more than it saves. */
  private static final double MOST_NEW_SHARE = 0.7;

  private final Iterator<InternalRow> rows;
  private final UnsafeProjection toKeys;
  private final Iterator<RowBuffer> batches;
  private final KeyedRows met;
  private long rowsMet;
  private int next;
  private boolean hasGivenUp;

  NewKeys(Iterator<InternalRow> rows, KeyedInput input, KeyedInput keysAlone) {
    this.rows = rows;
    toKeys = input.toKeys();
    batches = Batches.of(keysAlone, rows, (batch, row) -> batch.add(toKeys.apply(row)));
    met = new KeyedRows(keysAlone, Tasks.device());
    Tasks.atEnd(met::close);
  }

  @Override
  public boolean hasNext() {
    while (!hasGivenUp && next == met.rows().size() && batches.hasNext()) {
      if (next >= REMEMBERED_KEYS || met.rows().bytes() >= REMEMBERED_BYTES) {
        hasGivenUp = next > MOST_NEW_SHARE * rowsMet;
        met.clear();
        rowsMet = 0;
        next = 0;
      } else {
        RowBuffer batch = batches.next();
        met.add(batch, false);
        rowsMet += batch.size();
      }
    }
    return hasGivenUp ? rows.hasNext() : next < met.rows().size();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return hasGivenUp ? toKeys.apply(rows.next()) : met.rows().get(next++);
  }
}
