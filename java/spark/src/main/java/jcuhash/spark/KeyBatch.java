package jcuhash.spark;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.function.IntFunction;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.KeyIndex;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.unsafe.Platform;

/**
 * The keys of some rows, as a column for a {@link KeyIndex}. One key of up to eight bytes is a
 * long. One string is its bytes, and any other key the bytes that Spark makes of it.
 */
final class KeyBatch {
  private static final int FIRST_ROWS = 1 << 10;

  private final UnsafeProjection toKeys;
  private final boolean isLong;
  private final boolean isString;

  /** The place of the column that is the one key, if that is an int or a long; else -1. */
  private final int plainColumn;

  private long[] longs = new long[FIRST_ROWS];
  private int[] offsets = new int[FIRST_ROWS + 1];
  private boolean[] hasNull = new boolean[FIRST_ROWS];
  private int[] ids = new int[FIRST_ROWS];
  private byte[] bytes = new byte[0];
  private int size;

  KeyBatch(KeyedInput input) {
    var type = input.keys().head().dataType();
    toKeys = input.toKeys();
    isLong = input.keys().length() == 1 && UnsafeRow.isFixedLength(type);
    isString = input.keys().length() == 1 && !isLong && !(type instanceof DecimalType);
    boolean isPlain = isLong && (type instanceof IntegerType || type instanceof LongType);
    plainColumn =
        isPlain
            ? input.columns().indexWhere(column -> column.semanticEquals(input.keys().head()))
            : -1;
  }

  /** An empty index for such keys. */
  KeyIndex<?> newIndex(Device device) {
    return isLong
        ? KeyIndex.create(device, DataType.LONG)
        : KeyIndex.create(device, DataType.BYTES);
  }

  /** Replaces the keys with those of so many rows. */
  KeyBatch of(int rows, IntFunction<InternalRow> rowAt) {
    makeRoom(rows);
    for (size = 0; size < rows; size++) {
      add(toKeys.apply(rowAt.apply(size)));
    }
    return this;
  }

  /** Replaces the keys with those of a batch of columns. */
  KeyBatch of(ColumnarBatch batch) {
    if (plainColumn < 0) {
      return of(batch.numRows(), batch::getRow);
    }
    ColumnVector keys = batch.column(plainColumn);
    boolean isInt = keys.dataType() instanceof IntegerType;
    size = batch.numRows();
    makeRoom(size);
    for (int row = 0; row < size; row++) {
      hasNull[row] = keys.isNullAt(row);
      if (!hasNull[row]) {
        longs[row] = isInt ? Integer.toUnsignedLong(keys.getInt(row)) : keys.getLong(row);
      }
    }
    return this;
  }

  /** Each key's id, or -1 if the index lacks it or it has a null. The array may be longer. */
  @SuppressWarnings("unchecked")
  int[] findIn(KeyIndex<?> index) {
    ((KeyIndex<Object>) index).idsOf(keys(), Column.of(ids).slice(0, size));
    for (int row = 0; row < size; row++) {
      ids[row] = hasNull[row] ? -1 : ids[row];
    }
    return ids;
  }

  /** Each key's id, for keys without nulls. The array may be longer. */
  @SuppressWarnings("unchecked")
  int[] addTo(KeyIndex<?> index) {
    ((KeyIndex<Object>) index).add(keys(), Column.of(ids).slice(0, size));
    return ids;
  }

  private void makeRoom(int rows) {
    if (rows > ids.length) {
      int capacity = Math.max(rows, 2 * ids.length);
      longs = new long[capacity];
      offsets = new int[capacity + 1];
      hasNull = new boolean[capacity];
      ids = new int[capacity];
    }
  }

  private void add(UnsafeRow keys) {
    hasNull[size] = keys.anyNull();
    if (isLong) {
      longs[size] = keys.getLong(0);
      return;
    }
    // A row starts with its null flags. A string's slot has its offset and its length.
    int flags = UnsafeRow.calculateBitSetWidthInBytes(keys.numFields());
    int start = isString ? (int) (keys.getLong(0) >> Integer.SIZE) : flags;
    int length = isString ? keys.getInt(0) : keys.getSizeInBytes() - flags;
    offsets[size + 1] = Math.addExact(offsets[size], length);
    if (offsets[size + 1] > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(offsets[size + 1], 2 * bytes.length));
    }
    Platform.copyMemory(
        keys.getBaseObject(),
        keys.getBaseOffset() + start,
        bytes,
        Platform.BYTE_ARRAY_OFFSET + (long) offsets[size],
        length);
  }

  @SuppressWarnings("unchecked")
  private Column<Object> keys() {
    Column<?> keys =
        isLong
            ? Column.of(longs).slice(0, size)
            : Column.ofBinary(IntBuffer.wrap(offsets, 0, size + 1), ByteBuffer.wrap(bytes));
    return (Column<Object>) keys;
  }
}
