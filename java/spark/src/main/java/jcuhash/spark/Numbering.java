package jcuhash.spark;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.IntToLongFunction;
import java.util.function.ToLongFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.GenerateUnsafeRowJoiner;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowJoiner;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * An index's rows after the shuffle: the distinct keys of one task's range, with their ids. They
 * come by code, and by their bytes where codes are equal.
 */
final class Numbering implements Iterator<InternalRow> {
  private final RangeTables<InternalRow> keys;
  private final UnsafeRowJoiner joiner;
  private final UnsafeRow id = UnsafeRow.createFromByteArray(2 * Long.BYTES, 1);
  private final long endId;
  private long nextId;

  /** For a range whose ids were counted to lie from {@code firstId} up to {@code endId}. */
  Numbering(BlockShuffle shuffle, CodeRange whole, long firstId, long endId) {
    this.keys =
        new RangeTables<>(
            shuffle, whole, false, (range, table) -> inOrder(table.rows(), shuffle.input));
    this.joiner =
        GenerateUnsafeRowJoiner.create(
            DataTypeUtils.fromAttributes(shuffle.input.columns()),
            new StructType().add("id", DataTypes.LongType));
    this.nextId = firstId;
    this.endId = endId;
  }

  static long count(BlockShuffle shuffle, CodeRange whole) {
    Iterator<Integer> counts =
        new RangeTables<>(
            shuffle, whole, false, (range, table) -> List.of(table.rows().size()).iterator());
    long count = 0;
    while (counts.hasNext()) {
      count += counts.next();
    }
    return count;
  }

  @Override
  public boolean hasNext() {
    if (keys.hasNext() != nextId < endId) {
      throw new IllegalStateException(
          "the rows had other keys when Spark computed them again: persist or checkpoint them"
              + " first");
    }
    return nextId < endId;
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    id.setLong(0, nextId++);
    return joiner.join((UnsafeRow) keys.next(), id);
  }

  /** Sorts each code's upper half beside its row's number, and then settles the few ties. */
  private static Iterator<InternalRow> inOrder(RowBuffer rows, KeyedInput input) {
    ToLongFunction<InternalRow> toCode = input.toCode();
    IntToLongFunction code = row -> toCode.applyAsLong(rows.get(row));
    long[] order = new long[rows.size()];
    Arrays.setAll(order, row -> code.applyAsLong(row) >> Integer.SIZE << Integer.SIZE | row);
    Arrays.sort(order);
    Comparator<Long> inFull =
        Comparator.<Long>comparingLong(entry -> code.applyAsLong(entry.intValue()))
            .thenComparing(entry -> rows.get(entry.intValue()).getBytes(), Arrays::compare);
    for (int first = 0, end; first < order.length; first = end) {
      end = first + 1;
      while (end < order.length && (order[first] ^ order[end]) >> Integer.SIZE == 0) {
        end++;
      }
      if (end - first > 1) {
        long[] tied =
            Arrays.stream(order, first, end)
                .boxed()
                .sorted(inFull)
                .mapToLong(each -> each)
                .toArray();
        System.arraycopy(tied, 0, order, first, tied.length);
      }
    }
    return new Iterator<>() {
      private int at;

      @Override
      public boolean hasNext() {
        return at < order.length;
      }

      @Override
      public InternalRow next() {
        return rows.get((int) order[at++]);
      }
    };
  }
}
