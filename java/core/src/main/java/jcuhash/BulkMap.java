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
 * A map from keys to values of any type. A number or a {@linkplain DataType#vector vector} cannot
 * be null. Any other value can, and so can each field of a frame.
 *
 * <p>The {@linkplain jcuhash package} has the rules for keys, batches, streams, threads, closing
 * and errors.
 *
 * @param <K> the array type of the keys
 * @param <V> the array type of the values
 */
public final class BulkMap<K, V> implements AutoCloseable {
  private final Container<K> container;
  private final DataType<V> valueType;

  private BulkMap(Container<K> container, DataType<V> valueType) {
    this.container = container;
    this.valueType = valueType;
  }

  /**
   * {@return an empty map that grows by itself}
   *
   * @param <K> the array type of the keys
   * @param <V> the array type of the values
   * @param device where it lives
   * @param keyType any {@linkplain jcuhash type of keys}
   * @param valueType any type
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
   * @param keyType any {@linkplain jcuhash type of keys}
   * @param valueType any type
   * @param options how it is sized and hashed, and when keys leave
   */
  public static <K, V> BulkMap<K, V> create(
      Device device, DataType<K> keyType, DataType<V> valueType, Options options) {
    return new BulkMap<>(
        Container.create(Kind.MAP, device, keyType, valueType, options), valueType);
  }

  /**
   * {@return the map that {@link #writeTo} stored} It has the recency that was stored, and else the
   * default options.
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
    return new BulkMap<>(
        Container.readFrom(Kind.MAP, device, keyType, valueType, in, null), valueType);
  }

  /**
   * {@return the map that {@link #writeTo} stored, with these options} If both have recency, the
   * keys keep their times and their order of use.
   *
   * @param <K> the array type of the keys
   * @param <V> the array type of the values
   * @param device where it lives
   * @param keyType the type that was stored
   * @param valueType the type that was stored
   * @param in the stream, which is left open and just past the table's bytes
   * @param options as for {@code create}; refused if they cannot hold the stored keys
   * @throws IOException if the stream throws it, or is cut, altered, newer or of other types
   */
  public static <K, V> BulkMap<K, V> readFrom(
      Device device, DataType<K> keyType, DataType<V> valueType, InputStream in, Options options)
      throws IOException {
    requireNonNull(options, "options");
    return new BulkMap<>(
        Container.readFrom(Kind.MAP, device, keyType, valueType, in, options), valueType);
  }

  /**
   * {@return a copy with the same capacity and options} Waits.
   *
   * @param device where the copy lives
   */
  public BulkMap<K, V> copyTo(Device device) {
    return new BulkMap<>(container.copyTo(device), valueType);
  }

  /**
   * Stores pairs, and waits. The last value of a key wins.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @return how many rows were added, existed or failed
   */
  public Inserted put(K keys, V values) {
    return put(container.keyColumn(keys), ColumnViews.ofArray(valueType, values, "values"));
  }

  /**
   * Stores pairs, and waits. The last value of a key wins.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @return how many rows were added, existed or failed
   */
  public Inserted put(Column<K> keys, Column<V> values) {
    return write(Write.PUT, keys, values);
  }

  /**
   * Stores the pairs of absent keys, and waits. The first value of a key wins.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @return how many rows were added, existed or failed
   */
  public Inserted putIfAbsent(K keys, V values) {
    return putIfAbsent(container.keyColumn(keys), ColumnViews.ofArray(valueType, values, "values"));
  }

  /**
   * Stores the pairs of absent keys, and waits. The first value of a key wins.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @return how many rows were added, existed or failed
   */
  public Inserted putIfAbsent(Column<K> keys, Column<V> values) {
    return write(Write.PUT_IF_ABSENT, keys, values);
  }

  /**
   * Does what {@code putIfAbsent} and then {@code get} would, in one call, and waits. It is for
   * numbers and vectors.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @param out as long as the keys, and overlapping neither; set to each key's value, or to the
   *     row's own if its key has failed
   * @return how many rows were added, existed or failed
   */
  public Inserted getOrPut(Column<K> keys, Column<V> values, Column<V> out) {
    Operand keyInput = container.keyInput(keys);
    Operand valueInput = valueInput(values);
    return container.insert(
        Write.PUT_IF_ABSENT,
        keyInput,
        valueInput,
        Operands.output(out, "out", keyInput, valueInput));
  }

  /**
   * Combines every row's value with its key's, and waits. An absent key starts from its first
   * value. It is for numbers, and for vectors element by element.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @param how how two values are combined
   * @return how many rows were added, existed or failed
   * @throws ArithmeticException if an integer {@link Merge#SUM} does not fit; nothing has changed
   */
  public Inserted merge(K keys, V values, Merge how) {
    return merge(container.keyColumn(keys), ColumnViews.ofArray(valueType, values, "values"), how);
  }

  /**
   * Combines every row's value with its key's, and waits. An absent key starts from its first
   * value. It is for numbers, and for vectors element by element.
   *
   * @param keys the keys, repeated or not
   * @param values one for each row of the keys
   * @param how how two values are combined
   * @return how many rows were added, existed or failed
   * @throws ArithmeticException if an integer {@link Merge#SUM} does not fit; nothing has changed
   */
  public Inserted merge(Column<K> keys, Column<V> values, Merge how) {
    Write operation =
        switch (requireNonNull(how, "how")) {
          case SUM -> Write.SUM;
          case MIN -> Write.MIN;
          case MAX -> Write.MAX;
          case WRAPPING_SUM -> Write.WRAPPING_SUM;
        };
    if (how == Merge.MIN || how == Merge.MAX) {
      requireNonNull(values, "values")
          .type()
          .checkOrderedByValue(how.name(), "the column of values");
    }
    return write(operation, keys, values);
  }

  /**
   * Adds one to a key's value for each of its rows, and waits. An absent key starts from 0.
   *
   * @param keys the keys, repeated or not
   * @return how many rows were added, existed or failed
   * @throws ArithmeticException if an integer total does not fit; nothing has changed
   * @see Merge#SUM
   */
  public Inserted increment(K keys) {
    return increment(container.keyColumn(keys));
  }

  /**
   * Adds one to a key's value for each of its rows, and waits. An absent key starts from 0.
   *
   * @param keys the keys, repeated or not
   * @return how many rows were added, existed or failed
   * @throws ArithmeticException if an integer total does not fit; nothing has changed
   * @see Merge#SUM
   */
  public Inserted increment(Column<K> keys) {
    return container.insert(Write.INCREMENT, keys);
  }

  /**
   * {@return each key's value, or a null for an absent key, for the caller to close} Waits.
   *
   * @param keys the keys, repeated or not
   */
  public Column<V> get(Column<K> keys) {
    return container.takeValues(keys, valueType);
  }

  /**
   * {@return each key's number or vector} Waits.
   *
   * @param keys the keys, repeated or not
   * @param missing the answer for an absent key, which an integer type must hold exactly; it fills
   *     a whole vector
   */
  public V get(K keys, Number missing) {
    long bits = MissingValue.bits(missing, valueType);
    return container.lookUp(Lookup.GET, container.keyOperand(keys), bits, valueType);
  }

  /**
   * Writes each key's number or vector. It does not wait if both columns lie on a GPU.
   *
   * @param keys the keys, repeated or not
   * @param missing the answer for an absent key, which an integer type must hold exactly; it fills
   *     a whole vector
   * @param out as long as the keys, and not overlapping them
   */
  public void get(Column<K> keys, Number missing, Column<V> out) {
    long bits = MissingValue.bits(missing, valueType);
    TimeZones.checkArgument("out", requireNonNull(out, "out").type(), valueType);
    container.lookUp(Lookup.GET, container.keyInput(keys), bits, out);
  }

  /**
   * {@return whether the map has each key} Waits.
   *
   * @param keys the keys, repeated or not
   */
  public boolean[] contains(K keys) {
    return container.lookUp(Lookup.CONTAINS, container.keyOperand(keys), 0, DataType.BOOLEAN);
  }

  /**
   * Writes whether the map has each key. It does not wait if both columns lie on a GPU.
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
   * @return how many keys left the map: a repeated one counts once
   */
  public long remove(K keys) {
    return remove(container.keyColumn(keys));
  }

  /**
   * Removes keys, and waits.
   *
   * @param keys the keys, repeated or not
   * @return how many keys left the map: a repeated one counts once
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
   * @return the pairs that left, for the caller to close
   * @throws IllegalStateException without {@linkplain Options#recency recency}
   */
  public Entries<K, V> expire(long before) {
    return container.entriesOf(container.expire(before), valueType);
  }

  /**
   * Removes the keys that were used longest ago, and waits.
   *
   * @param count how many; all leave if there are no more
   * @return the pairs that left, for the caller to close
   * @throws IllegalStateException without {@linkplain Options#recency recency}
   */
  public Entries<K, V> evict(long count) {
    return container.entriesOf(container.evict(count), valueType);
  }

  /** {@return a copy of all pairs, in no promised order, for the caller to close} Waits. */
  public Entries<K, V> entries() {
    return container.entries(valueType);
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
   * {@return a {@code jcuhash::View<Key, Value>} for your own kernels} This cannot change until
   * that is closed.
   *
   * @throws IllegalArgumentException unless the keys are {@code INT} or {@code LONG}, and the
   *     values those or {@code FLOAT} or {@code DOUBLE}; and if it has recency
   */
  public KernelView kernelView() {
    return container.kernelView();
  }

  /**
   * {@return a {@code jcuhash::Writer<Key, Value>} for your own kernels} Its {@code find_or_insert}
   * gives a new key the value 0. This takes no other call until that is closed.
   *
   * @param newKeys how many new keys must fit; beyond that, calls may fail
   * @throws IllegalStateException unless the keys are {@code INT} or {@code LONG}, and the values
   *     those or {@code FLOAT} or {@code DOUBLE}; and with a fixed capacity or recency
   */
  public KernelWriter kernelWriter(long newKeys) {
    return container.kernelWriter(newKeys, 0);
  }

  /**
   * {@return a {@code jcuhash::Writer<Key, Value>} for your own kernels} This takes no other call
   * until that is closed.
   *
   * @param newKeys how many new keys must fit; beyond that, calls may fail
   * @param initial the value that {@code find_or_insert} gives a new key
   * @throws IllegalStateException unless the keys are {@code INT} or {@code LONG}, and the values
   *     those or {@code FLOAT} or {@code DOUBLE}; and with a fixed capacity or recency
   */
  public KernelWriter kernelWriter(long newKeys, Number initial) {
    requireNonNull(initial, "initial");
    // The native library refuses values of any other type.
    long bits = valueType.code.isNumber() ? MissingValue.bits(initial, "initial", valueType) : 0;
    return container.kernelWriter(newKeys, bits);
  }

  /**
   * {@return a {@code jcuhash::Eraser<Key, Value>} for your own kernels} This takes no other call
   * until that is closed.
   *
   * @throws IllegalStateException unless the keys are {@code INT} or {@code LONG}, and the values
   *     those or {@code FLOAT} or {@code DOUBLE}; and with a fixed capacity or recency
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
    return container.describe(container.keyType + " to " + valueType);
  }

  private Inserted write(Write operation, Column<K> keys, Column<V> values) {
    return container.insert(operation, container.keyInput(keys), valueInput(values), null);
  }

  /** Checks a column of values, as far as the native library does not. */
  private Operand valueInput(Column<V> values) {
    Operand input = Operands.input(values, "values");
    TimeZones.checkArgument("the values", values.type(), valueType);
    return input;
  }
}
