package jcuhash;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import jcuhash.internal.Codes.Kind;
import jcuhash.internal.Codes.Lookup;

/**
 * All pairs of one batch, by key: the inner side of a join. It is built once and does not change. A
 * key's values keep their input order.
 *
 * <p>The {@linkplain jcuhash package} has the rules for keys, batches, streams, threads, closing
 * and errors.
 *
 * @param <K> the array type of the keys
 * @param <V> the array type of the values
 */
public final class BulkMultimap<K, V> implements AutoCloseable {
  private final Container<K> container;
  private final DataType<V> valueType;

  private BulkMultimap(Container<K> container, DataType<V> valueType) {
    this.container = container;
    this.valueType = valueType;
  }

  /**
   * {@return a multimap of copies of all the pairs} Waits.
   *
   * @param <K> the array type of the keys
   * @param <V> the array type of the values
   * @param device where it lives
   * @param keys of any {@linkplain jcuhash type of keys}, each at most 2^31 - 1 times
   * @param values one for each row of the keys, {@code INT}, {@code LONG}, {@code FLOAT} or {@code
   *     DOUBLE}
   */
  public static <K, V> BulkMultimap<K, V> build(Device device, Column<K> keys, Column<V> values) {
    return new BulkMultimap<>(Container.buildMultimap(device, keys, values), values.type());
  }

  /**
   * {@return the multimap that {@link #writeTo} stored, with each key's values in the same order}
   *
   * @param <K> the array type of the keys
   * @param <V> the array type of the values
   * @param device where it lives
   * @param keyType the type that was stored
   * @param valueType the type that was stored
   * @param in the stream, which is left open and just past the table's bytes
   * @throws IOException if the stream throws it, or is cut, altered, newer or of other types
   */
  public static <K, V> BulkMultimap<K, V> readFrom(
      Device device, DataType<K> keyType, DataType<V> valueType, InputStream in)
      throws IOException {
    return new BulkMultimap<>(
        Container.readFrom(Kind.MULTIMAP, device, keyType, valueType, in, null), valueType);
  }

  /**
   * {@return a copy, with each key's values in the same order} Waits.
   *
   * @param device where the copy lives
   */
  public BulkMultimap<K, V> copyTo(Device device) {
    return new BulkMultimap<>(container.copyTo(device), valueType);
  }

  /**
   * {@return how many values each key has} Waits.
   *
   * @param keys the keys, repeated or not
   */
  public int[] count(K keys) {
    return container.lookUp(Lookup.COUNT, container.keyOperand(keys), 0, DataType.INT);
  }

  /**
   * Writes how many values each key has. It does not wait if both columns lie on a GPU.
   *
   * @param keys the keys, repeated or not
   * @param out as long as the keys, and not overlapping them
   */
  public void count(Column<K> keys, Column<int[]> out) {
    container.lookUp(Lookup.COUNT, container.keyInput(keys), 0, out);
  }

  /**
   * Joins keys with the pairs, and waits. Each row of a repeated key gets all its values.
   *
   * @param keys the keys, repeated or not
   * @return the matches, by row and then in input order, for the caller to close
   */
  public Matches<V> getAll(Column<K> keys) {
    return container.getAll(keys, valueType);
  }

  /** {@return the number of pairs} */
  public long size() {
    return container.size();
  }

  /** {@return the bytes that this holds on its device} */
  public long bytes() {
    return container.bytes();
  }

  /** {@return its device, whose stream serves the calls that have no column on it} */
  public Device device() {
    return container.device();
  }

  /**
   * Writes the {@linkplain jcuhash stored form}, which {@link #readFrom} opens.
   *
   * @param out the stream, which is flushed and left open
   * @throws IOException if the stream throws it
   */
  public void writeTo(OutputStream out) throws IOException {
    container.writeTo(out);
  }

  /**
   * Waits for the calls in progress and for earlier lookups on any stream, and frees the memory.
   */
  @Override
  public void close() {
    container.close();
  }

  @Override
  public String toString() {
    return container.describe(container.keyType + " to " + valueType);
  }
}
