package jcuhash.spark;

import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** One column of a table, for the rows that a batch has matched. */
final class MatchVector extends ColumnVector {
  private final RowBuffer table;
  private final UnsafeRow view;
  private final BroadcastTable.Values values;
  private final int[] matches;
  private final int rows;

  /** Each match's slot. They are fetched on first use. */
  private long[] slots = new long[0];

  /** {@code matches} has the number of the table's row for each of the batch's, or -1. */
  MatchVector(BroadcastTable table, BroadcastTable.Values values, int[] matches, int rows) {
    super(values.type());
    this.table = table.keyed.rows();
    this.view = new UnsafeRow(table.columns.size());
    this.values = values;
    this.matches = matches;
    this.rows = rows;
  }

  static boolean canHold(DataType type) {
    return KeyTypes.isAllowed(type) || type instanceof NumericType;
  }

  private UnsafeRow match(int row) {
    return table.pointTo(matches[row], view);
  }

  private long slot(int row) {
    if (slots.length == 0) {
      fetch();
    }
    return slots[row];
  }

  /** In a loop this short the processor overlaps the cache misses, which row by row it cannot. */
  private void fetch() {
    long[] all = values.slots();
    slots = new long[rows];
    for (int row = 0; row < rows; row++) {
      slots[row] = all[Math.max(matches[row], 0)];
    }
  }

  @Override
  public boolean isNullAt(int row) {
    return matches[row] < 0 || values.nulls().get(matches[row]);
  }

  @Override
  public int numNulls() {
    return (int) IntStream.range(0, rows).filter(this::isNullAt).count();
  }

  @Override
  public boolean hasNull() {
    return numNulls() > 0;
  }

  @Override
  public boolean getBoolean(int row) {
    return (byte) slot(row) != 0;
  }

  @Override
  public byte getByte(int row) {
    return (byte) slot(row);
  }

  @Override
  public short getShort(int row) {
    return (short) slot(row);
  }

  @Override
  public int getInt(int row) {
    return (int) slot(row);
  }

  @Override
  public long getLong(int row) {
    return slot(row);
  }

  @Override
  public float getFloat(int row) {
    return Float.intBitsToFloat((int) slot(row));
  }

  @Override
  public double getDouble(int row) {
    return Double.longBitsToDouble(slot(row));
  }

  @Override
  public @Nullable Decimal getDecimal(int row, int precision, int scale) {
    return isNullAt(row) ? null : match(row).getDecimal(values.place(), precision, scale);
  }

  @Override
  public @Nullable UTF8String getUTF8String(int row) {
    return isNullAt(row) ? null : match(row).getUTF8String(values.place());
  }

  @Override
  public byte @Nullable [] getBinary(int row) {
    return isNullAt(row) ? null : match(row).getBinary(values.place());
  }

  @Override
  public ColumnarArray getArray(int row) {
    throw new UnsupportedOperationException(type.simpleString() + " is no array");
  }

  @Override
  public ColumnarMap getMap(int row) {
    throw new UnsupportedOperationException(type.simpleString() + " is no map");
  }

  @Override
  public ColumnVector getChild(int child) {
    throw new UnsupportedOperationException(type.simpleString() + " has no fields");
  }

  /** The table belongs to the executor. */
  @Override
  public void close() {}
}
