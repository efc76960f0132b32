package jcuhash.spark;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Set;
import java.util.stream.LongStream;
import jcuhash.BulkMap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * A map whose values may be null, at one lookup a key. Null is a rare value of its own, which is
 * also the answer for an absent key. The few keys that really have that value are in a set besides.
 */
final class ValueTable implements AutoCloseable {
  /** No int or float has these bits, and as a double they are a NaN that nothing computes. */
  static final long NULL_BITS = 0xfff4_a3c1_5e97_d26bL;

  private final BulkMap<long[], long[]> values;
  private final BulkSet<long[]> notNull;

  /**
   * Some rows of a table.
   *
   * @param notNull the keys whose value is not null, though it has the bits of null
   */
  record Batch(long[] keys, long[] values, long[] notNull) {
    private static Batch take(Iterator<InternalRow> rows, ValueType type) {
      long[] allKeys = new long[Tasks.BATCH_ROWS];
      long[] allValues = new long[Tasks.BATCH_ROWS];
      LongStream.Builder lookNull = LongStream.builder();
      int length = 0;
      for (; length < allKeys.length && rows.hasNext(); length++) {
        InternalRow row = rows.next();
        allKeys[length] = row.getLong(0);
        allValues[length] = row.isNullAt(1) ? NULL_BITS : type.read(row, 1);
        if (allValues[length] == NULL_BITS && !row.isNullAt(1)) {
          lookNull.add(allKeys[length]);
        }
      }
      return new Batch(
          Arrays.copyOf(allKeys, length),
          Arrays.copyOf(allValues, length),
          lookNull.build().toArray());
    }
  }

  /** Cuts up rows of a long key, which is not null, and a value. */
  static Iterator<Batch> batches(Iterator<InternalRow> rows, ValueType type) {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return rows.hasNext();
      }

      @Override
      public Batch next() {
        return Batch.take(rows, type);
      }
    };
  }

  private ValueTable(BulkMap<long[], long[]> values, BulkSet<long[]> notNull) {
    this.values = values;
    this.notNull = notNull;
  }

  static ValueTable empty(Device device) {
    var values = BulkMap.create(device, DataType.LONG, DataType.LONG);
    try {
      return new ValueTable(values, BulkSet.create(device, DataType.LONG));
    } catch (RuntimeException e) {
      values.close();
      throw e;
    }
  }

  static ValueTable load(Device device, byte[] stored) throws IOException {
    InputStream in = new ByteArrayInputStream(stored);
    var values = BulkMap.readFrom(device, DataType.LONG, DataType.LONG, in);
    try {
      return new ValueTable(values, BulkSet.readFrom(device, DataType.LONG, in));
    } catch (IOException | RuntimeException e) {
      values.close();
      throw e;
    }
  }

  /** The stored forms of the map and the set, one after the other. */
  byte[] store() throws IOException {
    var out = new ByteArrayOutputStream();
    values.writeTo(out);
    notNull.writeTo(out);
    return out.toByteArray();
  }

  /** Adds keys that the table lacks. {@code keyColumn} is for the error if one comes twice. */
  void add(Batch batch, String keyColumn) {
    boolean[] known = values.contains(batch.keys);
    if (values.put(batch.keys, batch.values).existing() > 0) {
      Set<Long> seen = new HashSet<>();
      int row = 0;
      while (!known[row] && seen.add(batch.keys[row])) {
        row++;
      }
      throw new IllegalArgumentException(
          "table holds the key %d twice in its column \"%s\""
              .formatted(batch.keys[row], keyColumn));
    }
    notNull.add(batch.notNull);
  }

  /** Looks up the first {@code length} keys. Where a key has a value, {@code found} is true. */
  void get(long[] keys, int length, long[] bits, boolean[] found) {
    Column<long[]> queries = Column.of(keys).slice(0, length);
    values.get(queries, NULL_BITS, Column.of(bits).slice(0, length));
    if (notNull.size() > 0) {
      notNull.contains(queries, Column.of(found).slice(0, length));
    } else {
      Arrays.fill(found, 0, length, false);
    }
    for (int row = 0; row < length; row++) {
      found[row] |= bits[row] != NULL_BITS;
    }
  }

  @Override
  public void close() {
    values.close();
    notNull.close();
  }
}
