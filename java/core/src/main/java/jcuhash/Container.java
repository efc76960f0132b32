package jcuhash;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import jcuhash.internal.Call;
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

  /** Calls take their turns here as they do in native code, so that none has to wait there. */
  private final ReadWriteLock turns = new ReentrantReadWriteLock();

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
    Resource target = Device.resource(device);
    Operand input = Operands.input(keys, "keys");
    long handle =
        Call.get(
            input.length(),
            () -> ContainerNatives.build(target, input, Operands.input(values, "values")));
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
    long handle = read(0, () -> ContainerNatives.copyTo(resource, Device.resource(target)));
    return new Container<>(kind, target, keyType, handle);
  }

  Column<K> keyColumn(K keys) {
    return ColumnViews.ofArray(keyType, keys, "keys");
  }

  /** The keys are followed by a map's values, and then by the call's outputs. */
  Inserted insert(
      Write operation, Operand keys, @Nullable Operand second, @Nullable Operand third) {
    long[] rows =
        write(
            keys.length(),
            () -> OperationNatives.insert(resource, operation.ordinal(), keys, second, third));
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
    Operand input = keyInput(keys);
    return write(input.length(), () -> OperationNatives.remove(resource, input));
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
    lookUp(operation, keys, missing, Operands.output(out, "out", keys));
  }

  /** Looks up the keys of an array, and returns the answers in a new one. */
  <A> A lookUp(Lookup operation, Operand keys, long missing, DataType<A> type) {
    return withNewArray(
        type, keys.length(), out -> lookUp(operation, keys, missing, type.operandOf(out, "out")));
  }

  /** Makes an array, and has it filled. A long one takes a while, so that is part of the call. */
  static <A> A withNewArray(DataType<A> type, long rows, Consumer<A> fill) {
    return Call.get(
        rows,
        () -> {
          A array = type.newArray(rows);
          fill.accept(array);
          return array;
        });
  }

  /** A set's or an index's keys. */
  Column<K> keys() {
    return OwnedColumns.of(keyType, read(0, () -> OperationNatives.contents(resource)));
  }

  /** An index's keys of these ids. */
  Column<K> takeKeys(Column<int[]> ids) {
    Operand input = Operands.input(ids, "ids");
    return OwnedColumns.of(
        keyType, read(input.length(), () -> OperationNatives.takeKeys(resource, input)));
  }

  <V> Column<V> takeValues(Column<K> keys, DataType<V> valueType) {
    Operand input = keyInput(keys);
    return OwnedColumns.of(
        valueType, read(input.length(), () -> OperationNatives.takeValues(resource, input)));
  }

  <V> Entries<K, V> entries(DataType<V> valueType) {
    return entriesOf(read(0, () -> OperationNatives.contents(resource)), valueType);
  }

  /** Takes over the columns that a native method has made. */
  <V> Entries<K, V> entriesOf(long[] columns, DataType<V> valueType) {
    LongBuffer made = LongBuffer.wrap(columns);
    return new Entries<>(OwnedColumns.of(keyType, made), OwnedColumns.of(valueType, made));
  }

  void advanceTime(long now) {
    change(() -> ContainerNatives.advanceTime(resource, now));
  }

  /** Returns the columns that it has made. */
  long[] expire(long before) {
    return write(0, () -> OperationNatives.expire(resource, before));
  }

  /** Returns the columns that it has made. */
  long[] evict(long count) {
    return write(0, () -> OperationNatives.evict(resource, count));
  }

  int idLimit() {
    return read(0, () -> ContainerNatives.idLimit(resource)).intValue();
  }

  <V> Matches<V> getAll(Column<K> keys, DataType<V> valueType) {
    Operand input = keyInput(keys);
    LongBuffer made =
        LongBuffer.wrap(read(input.length(), () -> OperationNatives.getAll(resource, input)));
    return new Matches<>(OwnedColumns.of(DataType.LONG, made), OwnedColumns.of(valueType, made));
  }

  long size() {
    return read(0, () -> ContainerNatives.size(resource));
  }

  long capacity() {
    return read(0, () -> ContainerNatives.capacity(resource));
  }

  void rehash(long keys) {
    change(() -> ContainerNatives.rehash(resource, keys));
  }

  void clear() {
    change(() -> ContainerNatives.clear(resource));
  }

  Statistics statistics() {
    long[] numbers = read(0, () -> ContainerNatives.statistics(resource));
    return new Statistics(
        (int) numbers[0], numbers[1], Arrays.copyOfRange(numbers, 2, numbers.length));
  }

  KernelView kernelView() {
    return read(0, () -> new KernelView(resource));
  }

  KernelWriter kernelWriter(long newKeys, long initialBits) {
    return new KernelWriter(
        write(0, () -> KernelWriterNatives.open(resource, newKeys, initialBits)));
  }

  KernelWriter kernelEraser() {
    return new KernelWriter(write(0, () -> KernelWriterNatives.openEraser(resource)));
  }

  long bytes() {
    return read(0, () -> ContainerNatives.bytes(resource));
  }

  Device device() {
    if (resource.isClosed()) {
      throw new IllegalStateException("the table is closed");
    }
    return device;
  }

  void writeTo(OutputStream out) throws IOException {
    requireNonNull(out, "out");
    Streams.write(() -> read(0, () -> ContainerNatives.openWriter(resource)), out);
  }

  void close() {
    turns.writeLock().lock();
    try {
      resource.close();
    } finally {
      turns.writeLock().unlock();
    }
  }

  /** The container's {@code toString}. */
  String describe(String types) {
    String state = resource.isClosed() ? "closed" : "on " + device;
    return className() + "[" + types + ", " + state + "]";
  }

  private void lookUp(Lookup operation, Operand keys, long missing, Operand out) {
    read(
        keys.length(),
        Call.withoutResult(
            () -> OperationNatives.lookUp(resource, operation.ordinal(), keys, missing, out)));
  }

  private <T> T read(long rows, Call.Work<T, RuntimeException> work) {
    return Call.inTurn(turns.readLock(), rows, work);
  }

  private <T> T write(long rows, Call.Work<T, RuntimeException> work) {
    return Call.inTurn(turns.writeLock(), rows, work);
  }

  /** A write without rows or a result. */
  private void change(Runnable work) {
    write(0, Call.withoutResult(work));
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
