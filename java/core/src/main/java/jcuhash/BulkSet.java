package jcuhash;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import jcuhash.internal.Codes.Kind;
import jcuhash.internal.Codes.Lookup;
import jcuhash.internal.Codes.Write;

/**
 * A set of keys.
 *
 * <p>The {@linkplain jcuhash package} has the rules for keys, batches, streams, threads, closing
 * and errors.
 *
 * @param <K> the array type of the keys
 */
public final class BulkSet<K> implements AutoCloseable {
  private final Container<K> container;

  private BulkSet(Container<K> container) {
    this.container = container;
  }

  /**
   * {@return an empty set that grows by itself}
   *
   * @param <K> the array type of the keys
   * @param device where it lives
   * @param keyType any {@linkplain jcuhash type of keys}
   */
  public static <K> BulkSet<K> create(Device device, DataType<K> keyType) {
    return create(device, keyType, Options.defaults());
  }

  /**
   * {@return an empty set}
   *
   * @param <K> the array type of the keys
   * @param device where it lives
   * @param keyType any {@linkplain jcuhash type of keys}
   * @param options how it is sized and hashed, and when keys leave
   */
  public static <K> BulkSet<K> create(Device device, DataType<K> keyType, Options options) {
    return new BulkSet<>(Container.create(Kind.SET, device, keyType, keyType, options));
  }

  /**
   * {@return the set that {@link #writeTo} stored} It has the recency that was stored, and else the
   * default options.
   *
   * @param <K> the array type of the keys
   * @param device where it lives
   * @param keyType the type that was stored
   * @param in the stream, which is left open and just past the table's bytes
   * @throws IOException if the stream throws it, or is cut, altered, newer or of other types
   */
  public static <K> BulkSet<K> readFrom(Device device, DataType<K> keyType, InputStream in)
      throws IOException {
    return new BulkSet<>(Container.readFrom(Kind.SET, device, keyType, keyType, in, null));
  }

  /**
   * {@return the set that {@link #writeTo} stored, with these options} If both have recency, the
   * keys keep their times and their order of use.
   *
   * @param <K> the array type of the keys
   * @param device where it lives
   * @param keyType the type that was stored
   * @param in the stream, which is left open and just past the table's bytes
   * @param options as for {@code create}; refused if they cannot hold the stored keys
   * @throws IOException if the stream throws it, or is cut, altered, newer or of other types
   */
  public static <K> BulkSet<K> readFrom(
      Device device, DataType<K> keyType, InputStream in, Options options) throws IOException {
    requireNonNull(options, "options");
    return new BulkSet<>(Container.readFrom(Kind.SET, device, keyType, keyType, in, options));
  }

  /**
   * {@return a copy with the same capacity and options} Waits.
   *
   * @param device where the copy lives
   */
  public BulkSet<K> copyTo(Device device) {
    return new BulkSet<>(container.copyTo(device));
  }

  /**
   * Adds keys, and waits.
   *
   * @param keys the keys, repeated or not
   * @return how many rows were added, existed or failed
   */
  public Inserted add(K keys) {
    return add(container.keyColumn(keys));
  }

  /**
   * Adds keys, and waits.
   *
   * @param keys the keys, repeated or not
   * @return how many rows were added, existed or failed
   */
  public Inserted add(Column<K> keys) {
    return container.insert(Write.ADD, keys);
  }

  /**
   * Adds keys and tells which were new, and waits.
   *
   * @param keys the keys, repeated or not
   * @param isNew as long as the keys; set to true on the first row of each new key, else to false
   * @return how many rows were added, existed or failed
   */
  public Inserted add(K keys, boolean[] isNew) {
    return add(container.keyColumn(keys), ColumnViews.ofArray(DataType.BOOLEAN, isNew, "isNew"));
  }

  /**
   * Adds keys and tells which were new, and waits.
   *
   * @param keys the keys, repeated or not
   * @param isNew as long as the keys; set to true on the first row of each new key, else to false
   * @return how many rows were added, existed or failed
   */
  public Inserted add(Column<K> keys, Column<boolean[]> isNew) {
    return container.addWithOutput(keys, isNew, "isNew");
  }

  /**
   * {@return whether the set has each key} Waits.
   *
   * @param keys the keys, repeated or not
   */
  public boolean[] contains(K keys) {
    return container.lookUp(Lookup.CONTAINS, container.keyOperand(keys), 0, DataType.BOOLEAN);
  }

  /**
   * Writes whether the set has each key. It does not wait if both columns lie on a GPU.
   *
   * @param keys the keys, repeated or not
   * @param out as long as the keys, and not overlapping them
   */
  public void contains(Column<K> keys, Column<boolean[]> out) {
    container.lookUp(Lookup.CONTAINS, container.keyInput(keys), 0, out);
  }

  /**
   * Removes keys, and waits.
   *
   * @param keys the keys, repeated or not
   * @return how many keys left the set: a repeated one counts once
   */
  public long remove(K keys) {
    return remove(container.keyColumn(keys));
  }

  /**
   * Removes keys, and waits.
   *
   * @param keys the keys, repeated or not
   * @return how many keys left the set: a repeated one counts once
   */
  public long remove(Column<K> keys) {
    return container.remove(keys);
  }

  /**
   * Sets the time at which keys are used from now on. It starts at {@code Long.MIN_VALUE}.
   *
   * @param now in any unit; a time before the present one is ignored
   * @throws IllegalStateException without {@linkplain Options#recency recency}
   */
  public void advanceTime(long now) {
    container.advanceTime(now);
  }

  /**
   * Removes the keys that were last used while the time was under {@code before}, and waits.
   *
   * @param before in the unit of {@link #advanceTime}
   * @return the keys that left, for the caller to close
   * @throws IllegalStateException without {@linkplain Options#recency recency}
   */
  public Column<K> expire(long before) {
    return OwnedColumns.of(container.keyType, container.expire(before));
  }

  /**
   * Removes the keys that were used longest ago, and waits.
   *
   * @param count how many; all leave if there are no more
   * @return the keys that left, for the caller to close
   * @throws IllegalStateException without {@linkplain Options#recency recency}
   */
  public Column<K> evict(long count) {
    return OwnedColumns.of(container.keyType, container.evict(count));
  }

  /** {@return a copy of all keys, in no promised order, for the caller to close} Waits. */
  public Column<K> keys() {
    return container.keys();
  }

  /** {@return the number of keys} */
  public long size() {
    return container.size();
  }

  /** {@return how many keys fit without growing} */
  public long capacity() {
    return container.capacity();
  }

  /**
   * Makes the capacity exactly {@code max(keys, size(), 128)}, also if it is fixed, and waits. A
   * failure changes nothing.
   *
   * @param keys how many must fit without growing
   */
  public void rehash(long keys) {
    container.rehash(keys);
  }

  /** Removes all keys and keeps the capacity. Waits. */
  public void clear() {
    container.clear();
  }

  /** {@return where in the table the keys lie now} It reads the whole table, and waits. */
  public Statistics statistics() {
    return container.statistics();
  }

  /**
   * {@return a {@code jcuhash::View<Key>} for your own kernels} This cannot change until that is
   * closed.
   *
   * @throws IllegalArgumentException unless the keys are {@code INT} or {@code LONG}; and if it has
   *     recency
   */
  public KernelView kernelView() {
    return container.kernelView();
  }

  /**
   * {@return a {@code jcuhash::Writer<Key>} for your own kernels} This takes no other call until
   * that is closed.
   *
   * @param newKeys how many new keys must fit; beyond that, calls may fail
   * @throws IllegalStateException unless the keys are {@code INT} or {@code LONG}; and with a fixed
   *     capacity or recency
   */
  public KernelWriter kernelWriter(long newKeys) {
    return container.kernelWriter(newKeys, 0);
  }

  /**
   * {@return a {@code jcuhash::Eraser<Key>} for your own kernels} This takes no other call until
   * that is closed.
   *
   * @throws IllegalStateException unless the keys are {@code INT} or {@code LONG}; and with a fixed
   *     capacity or recency
   */
  public KernelWriter kernelEraser() {
    return container.kernelEraser();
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
    return container.describe(container.keyType.toString());
  }
}
