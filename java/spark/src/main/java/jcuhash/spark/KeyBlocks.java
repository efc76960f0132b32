package jcuhash.spark;

import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Queue;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import org.apache.spark.sql.catalyst.InternalRow;
import scala.Tuple2;

/**
 * An index's rows before the shuffle: the codes of a partition's keys, in blocks that each go to
 * one range. Keys that it has met lately are left out.
 */
final class KeyBlocks implements Iterator<Tuple2<Integer, long[]>> {
  /** Enough that a block has some hundred keys, even among a thousand ranges. */
  private static final int BATCH_ROWS = 1 << 18;

  /** The set starts anew at this size, which bounds a task's memory. */
  private static final long REMEMBERED_KEYS = 1 << 20;

  private final Iterator<InternalRow> input;
  private final Field key;
  private final int ranges;
  private final BulkSet<long[]> met = BulkSet.create(Tasks.device(), DataType.LONG);
  private final long[] codes = new long[BATCH_ROWS];
  private final boolean[] isNew = new boolean[BATCH_ROWS];
  private final Queue<Tuple2<Integer, long[]>> ready = new ArrayDeque<>();

  KeyBlocks(Iterator<InternalRow> input, Field key, int ranges) {
    this.input = input;
    this.key = key;
    this.ranges = ranges;
    Tasks.atEnd(met::close);
  }

  @Override
  public boolean hasNext() {
    while (ready.isEmpty() && input.hasNext()) {
      deal(takeBatch());
    }
    return !ready.isEmpty();
  }

  @Override
  public Tuple2<Integer, long[]> next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return ready.remove();
  }

  /** Returns how many new codes it has left at the start of {@code codes}. */
  private int takeBatch() {
    int length = 0;
    while (length < codes.length && input.hasNext()) {
      codes[length++] = KeyOrder.codeOf(key.read(input.next()));
    }
    if (met.size() >= REMEMBERED_KEYS) {
      met.clear();
    }
    met.add(Column.of(codes).slice(0, length), Column.of(isNew).slice(0, length));
    int kept = 0;
    for (int row = 0; row < length; row++) {
      codes[kept] = codes[row];
      kept += isNew[row] ? 1 : 0;
    }
    return kept;
  }

  private void deal(int length) {
    int[] counts = new int[ranges];
    for (int row = 0; row < length; row++) {
      counts[KeyOrder.rangeOf(codes[row], ranges)]++;
    }
    long[][] blocks = new long[ranges][];
    for (int range = 0; range < ranges; range++) {
      if (counts[range] > 0) {
        blocks[range] = new long[counts[range]];
        ready.add(new Tuple2<>(range, blocks[range]));
      }
    }
    for (int row = 0; row < length; row++) {
      int range = KeyOrder.rangeOf(codes[row], ranges);
      blocks[range][--counts[range]] = codes[row];
    }
  }
}
