package jcuhash.spark;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.BiFunction;
import jcuhash.DeviceMemoryException;
import org.apache.spark.TaskContext;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryMode;
import org.jspecify.annotations.Nullable;

/**
 * Loads a task's range of a shuffle into a table, and gives what some work makes of it. A range
 * that fits neither Spark's memory nor the device is halved, and its halves are taken in order.
 */
class RangeTables<T> extends MemoryConsumer implements Iterator<T> {
  /** An array that doubles takes three times its contents for a moment. */
  private static final int HEAP_PER_ROW_BYTE = 3;

  /** For a key's place in the index, on the CPU, and in the arrays that order the rows. */
  private static final int BYTES_PER_KEY = 64;

  /** A table may take this much unasked, so that a task gets on however little Spark has left. */
  private static final long UNASKED_BYTES = 16 << 20;

  /** A table's rows lie in one array. */
  private static final int MOST_ROW_BYTES = 1 << 30;

  private final BlockShuffle shuffle;
  private final boolean unique;
  private final BiFunction<CodeRange, KeyedRows, Iterator<T>> work;
  private final Deque<CodeRange> ranges = new ArrayDeque<>();
  private @Nullable KeyedRows table;
  private Iterator<T> results = Collections.emptyIterator();

  /** With {@code unique}, a key that comes twice is an error before any result of its range. */
  RangeTables(
      BlockShuffle shuffle,
      CodeRange range,
      boolean unique,
      BiFunction<CodeRange, KeyedRows, Iterator<T>> work) {
    super(TaskContext.get().taskMemoryManager(), MemoryMode.ON_HEAP);
    this.shuffle = shuffle;
    this.unique = unique;
    this.work = work;
    ranges.add(range);
    Tasks.atEnd(this::release);
  }

  @Override
  public boolean hasNext() {
    while (!results.hasNext()) {
      release();
      if (ranges.isEmpty()) {
        return false;
      }
      CodeRange range = ranges.pop();
      table = new KeyedRows(shuffle.input, Tasks.device());
      if (load(range, table)) {
        results = work.apply(range, table);
      } else {
        ranges.push(range.halves().get(1));
        ranges.push(range.halves().get(0));
      }
    }
    return true;
  }

  @Override
  public T next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return results.next();
  }

  /** A table in use cannot make room for others. */
  @Override
  public long spill(long bytes, MemoryConsumer asker) {
    return 0;
  }

  /** A test lets this run out of memory. */
  void add(RowBuffer batch, KeyedRows into) {
    into.add(batch, unique);
  }

  /** Returns false if the range does not fit, and halving it can help. */
  private boolean load(CodeRange range, KeyedRows into) {
    for (Iterator<RowBuffer> batches = shuffle.read(range); batches.hasNext(); ) {
      RowBuffer batch = batches.next();
      boolean canShrink = range.hasHalves() && into.rows().size() > 0;
      if (!reserve(into.rows(), batch) && canShrink) {
        return false;
      }
      try {
        add(batch, into);
      } catch (DeviceMemoryException e) {
        if (!canShrink) {
          throw e;
        }
        return false;
      }
    }
    return true;
  }

  private boolean reserve(RowBuffer held, RowBuffer more) {
    long rowBytes = (long) held.bytes() + more.bytes();
    long keys = (long) held.size() + more.size();
    long lacking = HEAP_PER_ROW_BYTE * rowBytes + BYTES_PER_KEY * keys - UNASKED_BYTES - getUsed();
    return rowBytes <= MOST_ROW_BYTES && (lacking <= 0 || acquireMemory(lacking) == lacking);
  }

  private void release() {
    results = Collections.emptyIterator();
    if (table != null) {
      table.close();
      table = null;
    }
    freeMemory(getUsed());
  }
}
