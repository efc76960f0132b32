package jcuhash;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import jcuhash.internal.Batch;
import jcuhash.internal.OperationNatives;
import jcuhash.internal.Resource;
import jcuhash.internal.Streams;
import jcuhash.internal.TableNatives;
import org.jspecify.annotations.Nullable;

/**
 * The native table behind each of the four containers. They hold one and do not extend it: the
 * compiler would infer a hidden superclass for {@code List.of(map, set)}, and then refuse its use.
 *
 * <p>A set and an index give the type of their keys as that of their values.
 */
final class Table<K> {
  enum Kind {
    MAP(TableNatives.MAP, "BulkMap"),
    SET(TableNatives.SET, "BulkSet"),
    INDEX(TableNatives.INDEX, "KeyIndex"),
    MULTIMAP(TableNatives.MULTIMAP, "BulkMultimap");

    private final int code;
    private final String className;

    Kind(int code, String className) {
      this.code = code;
      this.className = className;
    }
  }

  final DataType<K> keyType;
  private final Kind kind;
  private final Device device;
  private final Resource resource;

  private Table(Kind kind, Device device, DataType<K> keyType, long handle) {
    this.kind = kind;
    this.device = device;
    this.keyType = keyType;
    this.resource = Resource.owning(handle, TableNatives::release, kind.className);
  }

  static <K> Table<K> create(
      Kind kind, Device device, DataType<K> keyType, DataType<?> valueType, Options options) {
    long handle =
        TableNatives.create(
            kind.code,
            Device.resource(device),
            requireNonNull(keyType, "keyType").code,
            requireNonNull(valueType, "valueType").code,
            requireNonNull(options, "options").expectedSize,
            options.fixedCapacity,
            options.seed != null,
            options.seed == null ? 0 : options.seed,
            options.spaceUsage,
            options.hashFunctions);
    return new Table<>(kind, device, keyType, handle);
  }

  static <K> Table<K> buildMultimap(Device device, Column<K> keys, Column<?> values) {
    long handle =
        TableNatives.build(
            Device.resource(device), Column.input(keys, "keys"), Column.input(values, "values"));
    return new Table<>(Kind.MULTIMAP, device, keys.type(), handle);
  }

  static <K> Table<K> readFrom(
      Kind kind, Device device, DataType<K> keyType, DataType<?> valueType, InputStream in)
      throws IOException {
    requireNonNull(in, "in");
    long reader =
        TableNatives.openReader(
            kind.code,
            Device.resource(device),
            requireNonNull(keyType, "keyType").code,
            requireNonNull(valueType, "valueType").code);
    return new Table<>(kind, device, keyType, Streams.read(reader, in));
  }

  Table<K> copyTo(Device target) {
    long handle = TableNatives.copyTo(resource, Device.resource(target));
    return new Table<>(kind, target, keyType, handle);
  }

  Column<K> keyColumn(K keys) {
    return Column.of(keyType, keys, "keys");
  }

  /** Stores a map's pairs. */
  Inserted insert(int operation, Column<K> keys, Column<?> values) {
    return insert(operation, Column.input(keys, "keys"), Column.input(values, "values"));
  }

  Inserted insert(int operation, Column<K> keys) {
    return insert(operation, Column.input(keys, "keys"), null);
  }

  /** Adds keys, and writes an answer for each row to the argument {@code name}. */
  Inserted addAnswering(Column<K> keys, Column<?> out, String name) {
    Batch input = Column.input(keys, "keys");
    return insert(OperationNatives.ADD, input, Column.output(out, name, input));
  }

  long remove(Column<K> keys) {
    return OperationNatives.remove(resource, Column.input(keys, "keys"));
  }

  Batch keyBatch(K keys) {
    return keyType.batchOf(keys, "keys");
  }

  void lookUp(int operation, Batch keys, long missing, Column<?> out) {
    OperationNatives.lookUp(resource, operation, keys, missing, Column.output(out, "out", keys));
  }

  /** Looks up the batch of an array, into a new array. */
  <A> A lookUp(int operation, Batch keys, long missing, DataType<A> type) {
    A out = type.newArray((int) keys.length());
    OperationNatives.lookUp(resource, operation, keys, missing, type.batchOf(out, "out"));
    return out;
  }

  /** Of a set or an index. */
  Column<K> keys() {
    return Column.owning(keyType, OperationNatives.contents(resource), 0);
  }

  <V> Entries<K, V> entries(DataType<V> valueType) {
    long[] made = OperationNatives.contents(resource);
    return new Entries<>(Column.owning(keyType, made, 0), Column.owning(valueType, made, 1));
  }

  <V> Matches<V> getAll(Column<K> keys, DataType<V> valueType) {
    long[] made = OperationNatives.getAll(resource, Column.input(keys, "keys"));
    return new Matches<>(Column.owning(DataType.LONG, made, 0), Column.owning(valueType, made, 1));
  }

  long size() {
    return TableNatives.size(resource);
  }

  long capacity() {
    return TableNatives.capacity(resource);
  }

  void rehash(long keys) {
    TableNatives.rehash(resource, keys);
  }

  void clear() {
    TableNatives.clear(resource);
  }

  Statistics statistics() {
    long[] numbers = TableNatives.statistics(resource);
    return new Statistics(
        (int) numbers[0], numbers[1], Arrays.copyOfRange(numbers, 2, numbers.length));
  }

  long bytes() {
    return TableNatives.bytes(resource);
  }

  Device device() {
    if (resource.isClosed()) {
      throw new IllegalStateException("the table is closed");
    }
    return device;
  }

  void writeTo(OutputStream out) throws IOException {
    requireNonNull(out, "out");
    Streams.write(TableNatives.openWriter(resource), out);
  }

  void close() {
    resource.close();
  }

  /** The container's {@code toString}. */
  String describe(String types) {
    String state = resource.isClosed() ? "closed" : "on " + device;
    return kind.className + "[" + types + ", " + state + "]";
  }

  private Inserted insert(int operation, Batch keys, @Nullable Batch other) {
    long[] rows = OperationNatives.insert(resource, operation, keys, other);
    return new Inserted(rows[0], rows[1], rows[2]);
  }
}
