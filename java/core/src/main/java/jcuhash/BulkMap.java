package jcuhash;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import jcuhash.internal.OperationNatives;
import jcuhash.internal.TableNatives;

/**
 * A map from {@code INT} or {@code LONG} keys to {@code INT}, {@code LONG}, {@code FLOAT} or {@code
 * DOUBLE} values. Every number is a legal key.
 *
 * <p>The {@linkplain jcuhash package} has the rules for batches, streams, threads and errors.
 *
 * @param <K> the array type of the keys
 * @param <V> the array type of the values
 */
public final class BulkMap<K, V> extends MutableContainer<K> implements AutoCloseable {
  private final DataType<V> valueType;

  private BulkMap(long handle, Device device, DataType<K> keyType, DataType<V> valueType) {
    super(handle, device, keyType);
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
    long handle = create(TableNatives.MAP, device, keyType, valueType, options);
    return new BulkMap<>(handle, device, keyType, valueType);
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
    long handle = read(TableNatives.MAP, device, keyType, valueType, in);
    return new BulkMap<>(handle, device, keyType, valueType);
  }

  /**
   * {@return a copy with the same capacity and options} Waits.
   *
   * @param device where the copy lives
   */
  public BulkMap<K, V> copyTo(Device device) {
    return new BulkMap<>(copy(device), device, keyType, valueType);
  }

  /**
   * Stores pairs, and waits. The last value of a key wins.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @return what became of the rows
   */
  public Inserted put(K keys, V values) {
    return put(keyColumn(keys), Column.of(valueType, values, "values"));
  }

  /**
   * Stores pairs, and waits. The last value of a key wins.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @return what became of the rows
   */
  public Inserted put(Column<K> keys, Column<V> values) {
    return insert(OperationNatives.PUT, Column.input(keys, "keys"), Column.input(values, "values"));
  }

  /**
   * Stores the pairs of absent keys, and waits. The first value of a key wins.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @return what became of the rows
   */
  public Inserted putIfAbsent(K keys, V values) {
    return putIfAbsent(keyColumn(keys), Column.of(valueType, values, "values"));
  }

  /**
   * Stores the pairs of absent keys, and waits. The first value of a key wins.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @return what became of the rows
   */
  public Inserted putIfAbsent(Column<K> keys, Column<V> values) {
    return insert(
        OperationNatives.PUT_IF_ABSENT, Column.input(keys, "keys"), Column.input(values, "values"));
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
    return merge(keyColumn(keys), Column.of(valueType, values, "values"), how);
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
    return insert(operation, Column.input(keys, "keys"), Column.input(values, "values"));
  }

  /**
   * Adds one to a key's value for each of its rows, and waits. An absent key starts from 0.
   *
   * @param keys the keys, repeated or not
   * @return what became of the rows
   */
  public Inserted increment(K keys) {
    return increment(keyColumn(keys));
  }

  /**
   * Adds one to a key's value for each of its rows, and waits. An absent key starts from 0.
   *
   * @param keys the keys, repeated or not
   * @return what became of the rows
   */
  public Inserted increment(Column<K> keys) {
    return insert(OperationNatives.INCREMENT, Column.input(keys, "keys"), null);
  }

  /**
   * {@return each key's value} Waits.
   *
   * @param keys the keys, repeated or not
   * @param missing the answer for an absent key, which an integer type must hold exactly
   */
  public V get(K keys, Number missing) {
    long bits = MissingValue.bits(missing, valueType);
    return lookUp(OperationNatives.GET, keyBatch(keys), bits, valueType);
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
    lookUp(OperationNatives.GET, Column.input(keys, "keys"), bits, out);
  }

  /**
   * {@return whether the map has each key} Waits.
   *
   * @param keys the keys, repeated or not
   */
  public boolean[] contains(K keys) {
    return lookUp(OperationNatives.CONTAINS, keyBatch(keys), 0, DataType.BOOLEAN);
  }

  /**
   * Writes whether the map has each key. It does not wait if both columns lie on a GPU.
   *
   * @param keys the keys, repeated or not
   * @param out as long as the keys, and apart from them
   */
  public void contains(Column<K> keys, Column<boolean[]> out) {
    lookUp(OperationNatives.CONTAINS, Column.input(keys, "keys"), 0, out);
  }

  /**
   * Removes keys, and waits.
   *
   * @param keys the keys, repeated or not
   * @return how many keys left the map: a repeated one counts once
   */
  public long remove(K keys) {
    return remove(keyColumn(keys));
  }

  /**
   * Removes keys, and waits.
   *
   * @param keys the keys, repeated or not
   * @return how many keys left the map: a repeated one counts once
   */
  public long remove(Column<K> keys) {
    return OperationNatives.remove(table, Column.input(keys, "keys"));
  }

  /** {@return a copy of all pairs, in no promised order, for the caller to close} Waits. */
  public Entries<K, V> entries() {
    long[] made = OperationNatives.contents(table);
    return new Entries<>(Column.owning(keyType, made, 0), Column.owning(valueType, made, 1));
  }

  @Override
  String types() {
    return keyType + " to " + valueType;
  }
}
