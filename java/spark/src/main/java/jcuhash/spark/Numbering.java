package jcuhash.spark;

import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.Function;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/** An index's rows after the shuffle: the distinct keys of one range, in order, with their ids. */
final class Numbering implements Iterator<InternalRow> {
  private final long[] codes;
  private final long firstId;
  private final ValueType keyType;

  /** A word of null flags, the key and the id. */
  private final UnsafeRow current = UnsafeRow.createFromByteArray(3 * Long.BYTES, 2);

  private int next;

  /**
   * Takes all blocks of a range whose ids were counted to lie from {@code firstId} to {@code
   * endId}.
   */
  Numbering(Iterator<long[]> blocks, long firstId, long endId, ValueType keyType) {
    this.codes = withDistinct(blocks, Numbering::sortedKeys);
    if (codes.length != endId - firstId) {
      throw new IllegalStateException(
          "the rows had other keys when Spark computed them again: persist or checkpoint them"
              + " first");
    }
    this.firstId = firstId;
    this.keyType = keyType;
  }

  static long count(Iterator<long[]> blocks) {
    return withDistinct(blocks, BulkSet::size);
  }

  @Override
  public boolean hasNext() {
    return next < codes.length;
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    keyType.write(current, 0, KeyOrder.keyOf(codes[next]));
    current.setLong(1, firstId + next);
    next++;
    return current;
  }

  private static <T> T withDistinct(Iterator<long[]> blocks, Function<BulkSet<long[]>, T> use) {
    try (BulkSet<long[]> set = BulkSet.create(Tasks.device(), DataType.LONG)) {
      LongBuffer batch = LongBuffer.allocate(Tasks.BATCH_ROWS);
      while (blocks.hasNext()) {
        long[] block = blocks.next();
        if (block.length > batch.remaining()) {
          set.add(block);
        } else if (batch.put(block).position() >= batch.capacity() / 2) {
          set.add(Column.of(batch.flip()));
          batch.clear();
        }
      }
      set.add(Column.of(batch.flip()));
      return use.apply(set);
    }
  }

  private static long[] sortedKeys(BulkSet<long[]> set) {
    try (Column<long[]> keys = set.keys()) {
      long[] sorted = keys.toArray();
      Arrays.sort(sorted);
      return sorted;
    }
  }
}
