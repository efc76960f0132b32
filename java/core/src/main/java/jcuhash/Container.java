package jcuhash;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.LongBuffer;
import java.util.Arrays;
import jcuhash.internal.Codes.Kind;
import jcuhash.internal.Codes.Lookup;
import jcuhash.internal.Codes.Write;
import jcuhash.internal.ContainerNatives;
import jcuhash.internal.KernelWriterNatives;
import jcuhash.internal.Operand;
import jcuhash.internal.OperationNatives;
import jcuhash.internal.Resource;
import jcuhash.internal.Streams;
import org.jspecify.annotations.Nullable;

/**
 * The native object behind each of the four public containers. They hold one instead of extending
 * it: the compiler would infer this hidden class for {@code List.of(map, set)}, and then refuse it.
 *
 * <p>A set and an index have no values, and pass their key type as the value type.
 */
final class Container<K> {
  final DataType<K> keyType;
  private final Kind kind;
  private final Device device;
  private final Resource resource;

  private Container(Kind kind, Device device, DataType<K> keyType, long handle) {
    this.kind = kind;
    this.device = device;
    this.keyType = keyType;
    this.resource = Resource.owning(handle, ContainerNatives::release, className());
  }

  static <K> Container<K> create(
      Kind kind, Device device, DataType<K> keyType, DataType<?> valueType, Options options) {
    long handle =
        ContainerNatives.create(
            kind.ordinal(),
            Device.resource(device),
            requireNonNull(keyType, "keyType").codes(),
            requireNonNull(valueType, "valueType").codes(),
            requireNonNull(options, "options").packed());
    return new Container<>(kind, device, keyType, handle);
  }

  static <K> Container<K> buildMultimap(Device device, Column<K> keys, Column<?> values) {
    long handle =
        ContainerNatives.build(
            Device.resource(device),
            Operands.input(keys, "keys"),
            Operands.input(values, "values"));
    return new Container<>(Kind.MULTIMAP, device, keys.type(), handle);
  }

  /** Without options, it has the recency that was stored. */
  static <K> Container<K> readFrom(
      Kind kind,
      Device device,
      DataType<K> keyType,
      DataType<?> valueType,
      InputStream in,
      @Nullable Options options)
      throws IOException {
    requireNonNull(in, "in");
    long reader =
        ContainerNatives.openReader(
            kind.ordinal(),
            Device.resource(device),
            requireNonNull(keyType, "keyType").codes(),
            requireNonNull(valueType, "valueType").codes(),
            options == null ? null : options.packed());
    return new Container<>(kind, device, keyType, Streams.read(reader, in));
  }

  Container<K> copyTo(Device target) {
    long handle = ContainerNatives.copyTo(resource, Device.resource(target));
    return new Container<>(kind, target, keyType, handle);
  }

  Column<K> keyColumn(K keys) {
    return ColumnViews.ofArray(keyType, keys, "keys");
  }

  /** The keys are followed by a map's values, and then by the call's outputs. */
  Inserted insert(
      Write operation, Operand keys, @Nullable Operand second, @Nullable Operand third) {
    long[] rows = OperationNatives.insert(resource, operation.ordinal(), keys, second, third);
    return new Inserted(rows[0], rows[1], rows[2]);
  }

  Inserted insert(Write operation, Column<K> keys) {
    return insert(operation, keyInput(keys), null, null);
  }

  /** Adds keys, and writes an answer for each row to the argument {@code name}. */
  Inserted addWithOutput(Column<K> keys, Column<?> out, String name) {
    Operand input = keyInput(keys);
    return insert(Write.ADD, input, Operands.output(out, name, input), null);
  }

  long remove(Column<K> keys) {
    return OperationNatives.remove(resource, keyInput(keys));
  }

  /** Checks an array or a frame of keys. */
  Operand keyOperand(K keys) {
    return keyInput(keyColumn(keys));
  }

  /** Checks a column of keys, as far as the native library does not. */
  Operand keyInput(Column<K> keys) {
    Operand input = Operands.input(keys, "keys");
    TimeZones.checkArgument("the keys", keys.type(), keyType);
    return input;
  }

  void lookUp(Lookup operation, Operand keys, long missing, Column<?> out) {
    OperationNatives.lookUp(
        resource, operation.ordinal(), keys, missing, Operands.output(out, "out", keys));
  }

  /** Looks up the keys of an array, and returns the answers in a new one. */
  <A> A lookUp(Lookup operation, Operand keys, long missing, DataType<A> type) {
    A out = type.newArray(keys.length());
    OperationNatives.lookUp(
        resource, operation.ordinal(), keys, missing, type.operandOf(out, "out"));
    return out;
  }

  /** A set's or an index's keys. */
  Column<K> keys() {
    return OwnedColumns.of(keyType, OperationNatives.contents(resource));
  }

  /** An index's keys of these ids. */
  Column<K> takeKeys(Column<int[]> ids) {
    return OwnedColumns.of(
        keyType, OperationNatives.takeKeys(resource, Operands.input(ids, "ids")));
  }

  <V> Column<V> takeValues(Column<K> keys, DataType<V> valueType) {
    return OwnedColumns.of(valueType, OperationNatives.takeValues(resource, keyInput(keys)));
  }

  <V> Entries<K, V> entries(DataType<V> valueType) {
    return entriesOf(OperationNatives.contents(resource), valueType);
  }

  /** Takes over the columns that a native method has made. */
  <V> Entries<K, V> entriesOf(long[] columns, DataType<V> valueType) {
    LongBuffer made = LongBuffer.wrap(columns);
    return new Entries<>(OwnedColumns.of(keyType, made), OwnedColumns.of(valueType, made));
  }

  void advanceTime(long now) {
    ContainerNatives.advanceTime(resource, now);
  }

  /** Returns the columns that it has made. */
  long[] expire(long before) {
    return OperationNatives.expire(resource, before);
  }

  /** Returns the columns that it has made. */
  long[] evict(long count) {
    return OperationNatives.evict(resource, count);
  }

  int idLimit() {
    return (int) ContainerNatives.idLimit(resource);
  }

  <V> Matches<V> getAll(Column<K> keys, DataType<V> valueType) {
    LongBuffer made = LongBuffer.wrap(OperationNatives.getAll(resource, keyInput(keys)));
    return new Matches<>(OwnedColumns.of(DataType.LONG, made), OwnedColumns.of(valueType, made));
  }

  long size() {
    return ContainerNatives.size(resource);
  }

  long capacity() {
    return ContainerNatives.capacity(resource);
  }

  void rehash(long keys) {
    ContainerNatives.rehash(resource, keys);
  }

  void clear() {
    ContainerNatives.clear(resource);
  }

  Statistics statistics() {
    long[] numbers = ContainerNatives.statistics(resource);
    return new Statistics(
        (int) numbers[0], numbers[1], Arrays.copyOfRange(numbers, 2, numbers.length));
  }

  KernelView kernelView() {
    return new KernelView(resource);
  }

  KernelWriter kernelWriter(long newKeys, long initialBits) {
    return new KernelWriter(KernelWriterNatives.open(resource, newKeys, initialBits));
  }

  KernelWriter kernelEraser() {
    return new KernelWriter(KernelWriterNatives.openEraser(resource));
  }

  long bytes() {
    return ContainerNatives.bytes(resource);
  }

  Device device() {
    if (resource.isClosed()) {
      throw new IllegalStateException("the table is closed");
    }
    return device;
  }

  void writeTo(OutputStream out) throws IOException {
    requireNonNull(out, "out");
    Streams.write(ContainerNatives.openWriter(resource), out);
  }

  void close() {
    resource.close();
  }

  /** The container's {@code toString}. */
  String describe(String types) {
    String state = resource.isClosed() ? "closed" : "on " + device;
    return className() + "[" + types + ", " + state + "]";
  }

  private String className() {
    return switch (kind) {
      case MAP -> "BulkMap";
      case SET -> "BulkSet";
      case INDEX -> "KeyIndex";
      case MULTIMAP -> "BulkMultimap";
    };
  }
}
