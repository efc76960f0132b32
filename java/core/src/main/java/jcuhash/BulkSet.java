package jcuhash;

import java.io.IOException;
import java.io.InputStream;
import jcuhash.internal.OperationNatives;
import jcuhash.internal.TableNatives;

/**
 * A set of {@code INT} or {@code LONG} keys. Every number is a legal key.
 *
 * <p>The {@linkplain jcuhash package} has the rules for batches, streams, threads and errors.
 *
 * @param <K> the array type of the keys
 */
public final class BulkSet<K> extends MutableContainer<K> implements AutoCloseable {
  private BulkSet(long handle, Device device, DataType<K> keyType) {
    super(handle, device, keyType);
  }

  /**
   * {@return an empty set that grows by itself}
   *
   * @param <K> the array type of the keys
   * @param device where it lives
   * @param keyType {@code INT} or {@code LONG}
   */
  public static <K> BulkSet<K> create(Device device, DataType<K> keyType) {
    return create(device, keyType, Options.defaults());
  }

  /**
   * {@return an empty set}
   *
   * @param <K> the array type of the keys
   * @param device where it lives
   * @param keyType {@code INT} or {@code LONG}
   * @param options how it is sized and hashed
   */
  public static <K> BulkSet<K> create(Device device, DataType<K> keyType, Options options) {
    long handle = create(TableNatives.SET, device, keyType, keyType, options);
    return new BulkSet<>(handle, device, keyType);
  }

  /**
   * {@return the set that {@link #writeTo} stored} It has the default options.
   *
   * @param <K> the array type of the keys
   * @param device where it lives
   * @param keyType the type that was stored
   * @param in the stream, which is left open and just past the table's bytes
   * @throws IOException if the stream throws it, or is cut, altered, newer or of other types
   */
  public static <K> BulkSet<K> readFrom(Device device, DataType<K> keyType, InputStream in)
      throws IOException {
    long handle = read(TableNatives.SET, device, keyType, keyType, in);
    return new BulkSet<>(handle, device, keyType);
  }

  /**
   * {@return a copy with the same capacity and options} Waits.
   *
   * @param device where the copy lives
   */
  public BulkSet<K> copyTo(Device device) {
    return new BulkSet<>(copy(device), device, keyType);
  }

  /**
   * Adds keys, and waits.
   *
   * @param keys the keys, repeated or not
   * @return what became of the rows
   */
  public Inserted add(K keys) {
    return add(keyColumn(keys));
  }

  /**
   * Adds keys, and waits.
   *
   * @param keys the keys, repeated or not
   * @return what became of the rows
   */
  public Inserted add(Column<K> keys) {
    return insert(OperationNatives.ADD, Column.input(keys, "keys"), null);
  }

  /**
   * Adds keys and tells which were new, and waits.
   *
   * @param keys the keys, repeated or not
   * @param isNew as long as the keys; set to true on the first row of each new key, else to false
   * @return what became of the rows
   */
  public Inserted add(K keys, boolean[] isNew) {
    return add(keyColumn(keys), Column.of(DataType.BOOLEAN, isNew, "isNew"));
  }

  /**
   * Adds keys and tells which were new, and waits.
   *
   * @param keys the keys, repeated or not
   * @param isNew as long as the keys; set to true on the first row of each new key, else to false
   * @return what became of the rows
   */
  public Inserted add(Column<K> keys, Column<boolean[]> isNew) {
    return addAnswering(keys, isNew, "isNew");
  }

  /**
   * {@return whether the set has each key} Waits.
   *
   * @param keys the keys, repeated or not
   */
  public boolean[] contains(K keys) {
    return lookUp(OperationNatives.CONTAINS, keyBatch(keys), 0, DataType.BOOLEAN);
  }

  /**
   * Writes whether the set has each key. It does not wait if both columns lie on a GPU.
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
   * @return how many keys left the set: a repeated one counts once
   */
  public long remove(K keys) {
    return remove(keyColumn(keys));
  }

  /**
   * Removes keys, and waits.
   *
   * @param keys the keys, repeated or not
   * @return how many keys left the set: a repeated one counts once
   */
  public long remove(Column<K> keys) {
    return OperationNatives.remove(table, Column.input(keys, "keys"));
  }

  /** {@return a copy of all keys, in no promised order, for the caller to close} Waits. */
  public Column<K> keys() {
    return Column.owning(keyType, OperationNatives.contents(table), 0);
  }
}
