package jcuhash;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import jcuhash.internal.Codes.Kind;
import jcuhash.internal.Codes.Lookup;
import jcuhash.internal.Codes.Write;
import jcuhash.internal.Operand;

/**
 * Dense ids for keys: from 0 on, in order of first appearance. A key keeps its id while it stays.
 * New keys first take the ids of those that have left, the lowest first.
 *
 * <p>The {@linkplain jcuhash package} has the rules for keys, batches, streams, threads, closing
 * and errors.
 *
 * @param <K> the array type of the keys
 */
public final class KeyIndex<K> implements AutoCloseable {
  private final Container<K> container;

  private KeyIndex(Container<K> container) {
    this.container = container;
  }

  /**
   * {@return an empty index that grows by itself}
   *
   * @param <K> the array type of the keys
   * @param device where it lives
   * @param keyType any {@linkplain jcuhash type of keys}
   */
  public static <K> KeyIndex<K> create(Device device, DataType<K> keyType) {
    return create(device, keyType, Options.defaults());
  }

  /**
   * {@return an empty index}
   *
   * @param <K> the array type of the keys
   * @param device where it lives
   * @param keyType any {@linkplain jcuhash type of keys}
   * @param options how it is sized and hashed, and when keys leave
   */
  public static <K> KeyIndex<K> create(Device device, DataType<K> keyType, Options options) {
    return new KeyIndex<>(Container.create(Kind.INDEX, device, keyType, keyType, options));
  }

  /**
   * {@return the index that {@link #writeTo} stored, with the same ids} It has the recency that was
   * stored, and else the default options.
   *
   * @param <K> the array type of the keys
   * @param device where it lives
   * @param keyType the type that was stored
   * @param in the stream, which is left open and just past the table's bytes
   * @throws IOException if the stream throws it, or is cut, altered, newer or of other types
   */
  public static <K> KeyIndex<K> readFrom(Device device, DataType<K> keyType, InputStream in)
      throws IOException {
    return new KeyIndex<>(Container.readFrom(Kind.INDEX, device, keyType, keyType, in, null));
  }

  /**
   * {@return the index that {@link #writeTo} stored, with these options} If both have recency, the
   * keys keep their times and their order of use.
   *
   * @param <K> the array type of the keys
   * @param device where it lives
   * @param keyType the type that was stored
   * @param in the stream, which is left open and just past the table's bytes
   * @param options as for {@code create}; refused if they cannot hold the stored keys
   * @throws IOException if the stream throws it, or is cut, altered, newer or of other types
   */
  public static <K> KeyIndex<K> readFrom(
      Device device, DataType<K> keyType, InputStream in, Options options) throws IOException {
    requireNonNull(options, "options");
    return new KeyIndex<>(Container.readFrom(Kind.INDEX, device, keyType, keyType, in, options));
  }

  /**
   * {@return a copy with the same capacity, options and ids} Waits.
   *
   * @param device where the copy lives
   */
  public KeyIndex<K> copyTo(Device device) {
    return new KeyIndex<>(container.copyTo(device));
  }

  /**
   * Gives each new key the lowest free id, in order of first appearance, and waits. All rows of a
   * key get the same id.
   *
   * @param keys the keys, repeated or not
   * @return each row's id, or -1 if its key has failed
   * @throws IllegalStateException if there would be more than 2^31 - 1 ids
   */
  public int[] add(K keys) {
    Column<K> column = container.keyColumn(keys);
    return Container.withNewArray(
        DataType.INT, column.length(), ids -> add(column, Column.of(ids)));
  }

  /**
   * Gives each new key the lowest free id, in order of first appearance, and waits. All rows of a
   * key get the same id.
   *
   * @param keys the keys, repeated or not
   * @param ids as long as the keys, and not overlapping them; set to each row's id, or to -1 if its
   *     key has failed
   * @return how many rows were added, existed or failed
   * @throws IllegalStateException if there would be more than 2^31 - 1 ids
   */
  public Inserted add(Column<K> keys, Column<int[]> ids) {
    return container.addWithOutput(keys, ids, "ids");
  }

  /**
   * Adds keys as {@link #add(Column, Column)} does, and tells which were new. A new key may have
   * the id of one that left, so whatever you keep by id must then start afresh.
   *
   * @param keys the keys, repeated or not
   * @param ids as long as the keys, and not overlapping them; set to each row's id, or to -1 if its
   *     key has failed
   * @param isNew as long as the keys; set to true on the first row of each new key, else to false
   * @return how many rows were added, existed or failed
   * @throws IllegalStateException if there would be more than 2^31 - 1 ids
   */
  public Inserted add(Column<K> keys, Column<int[]> ids, Column<boolean[]> isNew) {
    Operand input = container.keyInput(keys);
    Operand idOutput = Operands.output(ids, "ids", input);
    return container.insert(
        Write.ADD, input, idOutput, Operands.output(isNew, "isNew", input, idOutput));
  }

  /**
   * {@return each key's id, or -1 for an absent key} Waits.
   *
   * @param keys the keys, repeated or not
   */
  public int[] idsOf(K keys) {
    return container.lookUp(Lookup.IDS_OF, container.keyOperand(keys), 0, DataType.INT);
  }

  /**
   * Writes each key's id, or -1 for an absent key. It does not wait if both columns lie on a GPU.
   *
   * @param keys the keys, repeated or not
   * @param out as long as the keys, and not overlapping them
   */
  public void idsOf(Column<K> keys, Column<int[]> out) {
    container.lookUp(Lookup.IDS_OF, container.keyInput(keys), 0, out);
  }

  /**
   * {@return each id's key} Waits.
   *
   * @param ids the ids, repeated or not
   * @throws IllegalArgumentException if an id is unknown or free
   */
  public K keysOf(int[] ids) {
    if (container.keyType.equals(DataType.INT) || container.keyType.equals(DataType.LONG)) {
      return container.lookUp(
          Lookup.KEYS_OF, DataType.INT.operandOf(ids, "ids"), 0, container.keyType);
    }
    try (Column<K> keys = container.takeKeys(ColumnViews.ofArray(DataType.INT, ids, "ids"))) {
      return keys.toArray();
    }
  }

  /**
   * Writes each id's key. It waits to check the ids, but not for the keys if both columns lie on a
   * GPU.
   *
   * @param ids the ids, repeated or not
   * @param out as long as the ids, and not overlapping them
   * @throws IllegalArgumentException if an id is unknown or free; nothing is written. Also for
   *     text, bytes and frames, whose size is not known: use {@code keys().take(ids)}
   */
  public void keysOf(Column<int[]> ids, Column<K> out) {
    DataType<K> type = container.keyType;
    TimeZones.checkArgument("out", requireNonNull(out, "out").type(), type);
    if (type.isPrimitive()) {
      container.lookUp(Lookup.KEYS_OF, Operands.input(ids, "ids"), 0, out);
    } else if (type.equals(DataType.UUIDS)) {
      try (Column<K> keys = container.takeKeys(ids)) {
        out.copyFrom(keys);
      }
    } else {
      throw new IllegalArgumentException(
          "keys of type %s have no known size, and so no output: use keys().take(ids)"
              .formatted(type));
    }
  }

  /**
   * Removes keys, and waits. Their ids become free.
   *
   * @param keys the keys, repeated or not
   * @return how many keys left the index: a repeated one counts once
   */
  public long remove(K keys) {
    return remove(container.keyColumn(keys));
  }

  /**
   * Removes keys, and waits. Their ids become free.
   *
   * @param keys the keys, repeated or not
   * @return how many keys left the index: a repeated one counts once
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
   * @return the keys that left and the ids that they had, for the caller to close
   * @throws IllegalStateException without {@linkplain Options#recency recency}
   */
  public Entries<K, int[]> expire(long before) {
    return container.entriesOf(container.expire(before), DataType.INT);
  }

  /**
   * Removes the keys that were used longest ago, and waits.
   *
   * @param count how many; all leave if there are no more
   * @return the keys that left and the ids that they had, for the caller to close
   * @throws IllegalStateException without {@linkplain Options#recency recency}
   */
  public Entries<K, int[]> evict(long count) {
    return container.entriesOf(container.evict(count), DataType.INT);
  }

  /** {@return a number above every id in use} */
  public int idLimit() {
    return container.idLimit();
  }

  /**
   * {@return a copy of all keys, by id, for the caller to close} It has {@link #idLimit} rows, with
   * a null at a free id; in a frame, in every field. Waits.
   */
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
   * {@return a {@code jcuhash::View<Key, int>} for your own kernels} This cannot change until that
   * is closed.
   *
   * @throws IllegalArgumentException unless the keys are {@code INT} or {@code LONG}
   */
  public KernelView kernelView() {
    return container.kernelView();
  }

  /**
   * {@return a {@code jcuhash::Indexer<Key>} for your own kernels} This takes no other call until
   * that is closed.
   *
   * @param newKeys how many new keys must fit; beyond that, calls may fail
   * @throws IllegalStateException unless the keys are {@code INT} or {@code LONG}; and with a fixed
   *     capacity or recency
   */
  public KernelWriter kernelWriter(long newKeys) {
    return container.kernelWriter(newKeys, 0);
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
