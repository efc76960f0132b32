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

  private final boolean isIntOrLong;

  /** The place of the column that is the one key, or -1. */
  private final int keyColumn;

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
    isIntOrLong = isLong && (type instanceof IntegerType || type instanceof LongType);
    keyColumn =
        input.keys().length() == 1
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
      InternalRow row = rowAt.apply(size);
      if (isString && keyColumn >= 0 && row instanceof UnsafeRow whole) {
        addString(whole, keyColumn);
      } else {
        add(toKeys.apply(row));
      }
    }
    return this;
  }

  /** Replaces the keys with those of a batch of columns. */
  KeyBatch of(ColumnarBatch batch) {
    if (!isIntOrLong || keyColumn < 0) {
      return of(batch.numRows(), batch::getRow);
    }
    ColumnVector keys = batch.column(keyColumn);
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
    } else if (isString) {
      addString(keys, 0);
    } else {
      int nullFlags = UnsafeRow.calculateBitSetWidthInBytes(keys.numFields());
      addBytes(keys, nullFlags, keys.getSizeInBytes() - nullFlags);
    }
  }

  /** A string's slot has its offset and its length. */
  private void addString(UnsafeRow row, int column) {
    hasNull[size] = row.isNullAt(column);
    long slot = hasNull[size] ? 0 : row.getLong(column);
    addBytes(row, (int) (slot >> Integer.SIZE), (int) slot);
  }

  private void addBytes(UnsafeRow row, int start, int length) {
    offsets[size + 1] = Math.addExact(offsets[size], length);
    if (offsets[size + 1] > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(offsets[size + 1], 2 * bytes.length));
    }
    Platform.copyMemory(
        row.getBaseObject(),
        row.getBaseOffset() + start,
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
