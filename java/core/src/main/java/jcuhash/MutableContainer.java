package jcuhash;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import jcuhash.internal.Batch;
import jcuhash.internal.OperationNatives;
import jcuhash.internal.TableNatives;
import org.jspecify.annotations.Nullable;

/** What the three containers that change share. */
abstract class MutableContainer<K> extends Container<K> {
  MutableContainer(long handle, Device device, DataType<K> keyType) {
    super(handle, device, keyType);
  }

  /** {@return how many keys fit without growing} */
  public long capacity() {
    return TableNatives.capacity(table);
  }

  /**
   * Makes the capacity exactly {@code max(keys, size(), 128)}, also if it is fixed, and waits. A
   * failure changes nothing.
   *
   * @param keys how many must fit without growing
   */
  public void rehash(long keys) {
    TableNatives.rehash(table, keys);
  }

  /** Removes all keys and keeps the capacity. Waits. */
  public void clear() {
    TableNatives.clear(table);
  }

  /** {@return how the keys lie now} It reads the whole table, and waits. */
  public Statistics statistics() {
    long[] numbers = TableNatives.statistics(table);
    return new Statistics(
        (int) numbers[0], numbers[1], Arrays.copyOfRange(numbers, 2, numbers.length));
  }

  /** Returns the new table's handle. */
  static long create(
      int kind, Device device, DataType<?> keyType, DataType<?> valueType, Options options) {
    return TableNatives.create(
        kind,
        Device.resource(device),
        requireNonNull(keyType, "keyType").code,
        requireNonNull(valueType, "valueType").code,
        requireNonNull(options, "options").expectedSize,
        options.fixedCapacity,
        options.seed != null,
        options.seed == null ? 0 : options.seed,
        options.spaceUsage,
        options.hashFunctions);
  }

  final Inserted insert(int operation, Batch keys, @Nullable Batch other) {
    long[] rows = OperationNatives.insert(table, operation, keys, other);
    return new Inserted(rows[0], rows[1], rows[2]);
  }

  /** Adds keys, and writes an answer for each row to the argument {@code name}. */
  final Inserted addAnswering(Column<K> keys, Column<?> out, String name) {
    Batch input = Column.input(keys, "keys");
    return insert(OperationNatives.ADD, input, Column.output(out, name, input));
  }
}
