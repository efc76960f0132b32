package jcuhash;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import jcuhash.internal.OperationNatives;

/**
 * A map from {@code INT} or {@code LONG} keys to {@code INT}, {@code LONG}, {@code FLOAT} or {@code
 * DOUBLE} values. Every number is a legal key.
 *
 * <p>The {@linkplain jcuhash package} has the rules for batches, streams, threads, closing and
 * errors.
 *
 * @param <K> the array type of the keys
 * @param <V> the array type of the values
 */
public final class BulkMap<K, V> implements AutoCloseable {
  private final Table<K> table;
  private final DataType<V> valueType;

  private BulkMap(Table<K> table, DataType<V> valueType) {
    this.table = table;
    this.valueType = valueType;
  }

  /**
   * {@return an empty map that grows by itself}
   *
   * @param <K> the array type of the keys
   * @param <V> the array type of the values
   * @param device where it lives
   * @param keyType {@code INT} or {@code LONG}
   * @param valueType {@code INT}, {@code LONG}, {@code FLOAT} or {@code DOUBLE}
   */
  public static <K, V> BulkMap<K, V> create(
      Device device, DataType<K> keyType, DataType<V> valueType) {
    return create(device, keyType, valueType, Options.defaults());
  }

  /**
   * {@return an empty map}
   *
   * @param <K> the array type of the keys
   * @param <V> the array type of the values
   * @param device where it lives
   * @param keyType {@code INT} or {@code LONG}
   * @param valueType {@code INT}, {@code LONG}, {@code FLOAT} or {@code DOUBLE}
   * @param options how it is sized and hashed
   */
  public static <K, V> BulkMap<K, V> create(
      Device device, DataType<K> keyType, DataType<V> valueType, Options options) {
    return new BulkMap<>(
        Table.create(Table.Kind.MAP, device, keyType, valueType, options), valueType);
  }

  /**
   * {@return the map that {@link #writeTo} stored} It has the default options.
   *
   * @param <K> the array type of the keys
   * @param <V> the array type of the values
   * @param device where it lives
   * @param keyType the type that was stored
   * @param valueType the type that was stored
   * @param in the stream, which is left open and just past the table's bytes
   * @throws IOException if the stream throws it, or is cut, altered, newer or of other types
   */
  public static <K, V> BulkMap<K, V> readFrom(
      Device device, DataType<K> keyType, DataType<V> valueType, InputStream in)
      throws IOException {
    return new BulkMap<>(Table.readFrom(Table.Kind.MAP, device, keyType, valueType, in), valueType);
  }

  /**
   * {@return a copy with the same capacity and options} Waits.
   *
   * @param device where the copy lives
   */
  public BulkMap<K, V> copyTo(Device device) {
    return new BulkMap<>(table.copyTo(device), valueType);
  }

  /**
   * Stores pairs, and waits. The last value of a key wins.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @return what became of the rows
   */
  public Inserted put(K keys, V values) {
    return put(table.keyColumn(keys), Column.of(valueType, values, "values"));
  }

  /**
   * Stores pairs, and waits. The last value of a key wins.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @return what became of the rows
   */
  public Inserted put(Column<K> keys, Column<V> values) {
    return table.insert(OperationNatives.PUT, keys, values);
  }

  /**
   * Stores the pairs of absent keys, and waits. The first value of a key wins.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @return what became of the rows
   */
  public Inserted putIfAbsent(K keys, V values) {
    return putIfAbsent(table.keyColumn(keys), Column.of(valueType, values, "values"));
  }

  /**
   * Stores the pairs of absent keys, and waits. The first value of a key wins.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @return what became of the rows
   */
  public Inserted putIfAbsent(Column<K> keys, Column<V> values) {
    return table.insert(OperationNatives.PUT_IF_ABSENT, keys, values);
  }

  /**
   * Combines every row's value with its key's, and waits. An absent key starts from its first
   * value.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @param how what two values become
   * @return what became of the rows
   */
  public Inserted merge(K keys, V values, Merge how) {
    return merge(table.keyColumn(keys), Column.of(valueType, values, "values"), how);
  }

  /**
   * Combines every row's value with its key's, and waits. An absent key starts from its first
   * value.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @param how what two values become
   * @return what became of the rows
   */
  public Inserted merge(Column<K> keys, Column<V> values, Merge how) {
    int operation =
        switch (requireNonNull(how, "how")) {
          case SUM -> OperationNatives.SUM;
          case MIN -> OperationNatives.MIN;
          case MAX -> OperationNatives.MAX;
        };
    return table.insert(operation, keys, values);
  }

  /**
   * Adds one to a key's value for each of its rows, and waits. An absent key starts from 0.
   *
   * @param keys the keys, repeated or not
   * @return what became of the rows
   */
  public Inserted increment(K keys) {
    return increment(table.keyColumn(keys));
  }

  /**
   * Adds one to a key's value for each of its rows, and waits. An absent key starts from 0.
   *
   * @param keys the keys, repeated or not
   * @return what became of the rows
   */
  public Inserted increment(Column<K> keys) {
    return table.insert(OperationNatives.INCREMENT, keys);
  }

  /**
   * {@return each key's value} Waits.
   *
   * @param keys the keys, repeated or not
   * @param missing the answer for an absent key, which an integer type must hold exactly
   */
  public V get(K keys, Number missing) {
    long bits = MissingValue.bits(missing, valueType);
    return table.lookUp(OperationNatives.GET, table.keyBatch(keys), bits, valueType);
  }

  /**
   * Writes each key's value. It does not wait if both columns lie on a GPU.
   *
   * @param keys the keys, repeated or not
   * @param missing the answer for an absent key, which an integer type must hold exactly
   * @param out as long as the keys, and apart from them
   */
  public void get(Column<K> keys, Number missing, Column<V> out) {
    long bits = MissingValue.bits(missing, valueType);
    table.lookUp(OperationNatives.GET, Column.input(keys, "keys"), bits, out);
  }

  /**
   * {@return whether the map has each key} Waits.
   *
   * @param keys the keys, repeated or not
   */
  public boolean[] contains(K keys) {
    return table.lookUp(OperationNatives.CONTAINS, table.keyBatch(keys), 0, DataType.BOOLEAN);
  }

  /**
   * Writes whether the map has each key. It does not wait if both columns lie on a GPU.
   *
   * @param keys the keys, repeated or not
   * @param out as long as the keys, and apart from them
   */
  public void contains(Column<K> keys, Column<boolean[]> out) {
    table.lookUp(OperationNatives.CONTAINS, Column.input(keys, "keys"), 0, out);
  }

  /**
   * Removes keys, and waits.
   *
   * @param keys the keys, repeated or not
   * @return how many keys left the map: a repeated one counts once
   */
  public long remove(K keys) {
    return remove(table.keyColumn(keys));
  }

  /**
   * Removes keys, and waits.
   *
   * @param keys the keys, repeated or not
   * @return how many keys left the map: a repeated one counts once
   */
  public long remove(Column<K> keys) {
    return table.remove(keys);
  }

  /** {@return a copy of all pairs, in no promised order, for the caller to close} Waits. */
  public Entries<K, V> entries() {
    return table.entries(valueType);
  }

  /** {@return the number of keys} */
  public long size() {
    return table.size();
  }

  /** {@return how many keys fit without growing} */
  public long capacity() {
    return table.capacity();
  }

  /**
   * Makes the capacity exactly {@code max(keys, size(), 128)}, also if it is fixed, and waits. A
   * failure changes nothing.
   *
   * @param keys how many must fit without growing
   */
  public void rehash(long keys) {
    table.rehash(keys);
  }

  /** Removes all keys and keeps the capacity. Waits. */
  public void clear() {
    table.clear();
  }

  /** {@return how the keys lie now} It reads the whole table, and waits. */
  public Statistics statistics() {
    return table.statistics();
  }

  /** {@return the bytes that this holds on its device} */
  public long bytes() {
    return table.bytes();
  }

  /** {@return its device, with the stream of the calls that have no column there} */
  public Device device() {
    return table.device();
  }

  /**
   * Writes the {@linkplain jcuhash stored form}, which {@link #readFrom} opens.
   *
   * @param out the stream, which is flushed and left open
   * @throws IOException if the stream throws it
   */
  public void writeTo(OutputStream out) throws IOException {
    table.writeTo(out);
  }

  /**
   * Waits for the calls in progress and for earlier lookups on any stream, and frees the memory.
   */
  @Override
  public void close() {
    table.close();
  }

  @Override
  public String toString() {
    return table.describe(table.keyType + " to " + valueType);
  }
}
