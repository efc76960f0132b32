package jcuhash;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import jcuhash.internal.Batch;
import jcuhash.internal.OperationNatives;
import jcuhash.internal.Resource;
import jcuhash.internal.TableNatives;

/**
 * What the four containers share. Its public methods are not final, so that the compiler repeats
 * them in the public classes, where reflection can call them.
 */
abstract class Container<K> {
  final Resource table;
  final DataType<K> keyType;
  private final Device device;

  Container(long handle, Device device, DataType<K> keyType) {
    this.table = Resource.owning(handle, TableNatives::release, getClass().getSimpleName());
    this.device = device;
    this.keyType = keyType;
  }

  /** {@return the number of keys; of a multimap, the number of pairs} */
  public long size() {
    return TableNatives.size(table);
  }

  /** {@return the bytes that this holds on its device} */
  public long bytes() {
    return TableNatives.bytes(table);
  }

  /** {@return its device, with the stream of the calls that have no column there} */
  public Device device() {
    if (table.isClosed()) {
      throw new IllegalStateException("the table is closed");
    }
    return device;
  }

  /**
   * Writes the stored form of the contents as they are at the call, which {@code readFrom} opens on
   * any device in any later release. It holds no options. The contents are first copied on the
   * device, so a slow stream holds up no other call.
   *
   * @param out the stream, which is flushed and left open
   * @throws IOException if the stream throws it
   */
  public void writeTo(OutputStream out) throws IOException {
    TableNatives.writeTo(table, requireNonNull(out, "out"));
  }

  /**
   * Waits for the calls in progress and for earlier lookups on any stream, and frees the memory. It
   * may be repeated, and may race with a call. A table that is dropped unclosed is freed after a
   * garbage collection, with a warning.
   */
  public void close() {
    table.close();
  }

  @Override
  public String toString() {
    String state = table.isClosed() ? "closed" : "on " + device;
    return getClass().getSimpleName() + "[" + types() + ", " + state + "]";
  }

  /** The key's type, and the value's if there is one. */
  String types() {
    return keyType.toString();
  }

  /** Returns the new table's handle. */
  static long read(
      int kind, Device device, DataType<?> keyType, DataType<?> valueType, InputStream in)
      throws IOException {
    return TableNatives.readFrom(
        kind,
        Device.resource(device),
        requireNonNull(keyType, "keyType").code,
        requireNonNull(valueType, "valueType").code,
        requireNonNull(in, "in"));
  }

  /** Returns the copy's handle. */
  final long copy(Device target) {
    return TableNatives.copyTo(table, Device.resource(target));
  }

  final Column<K> keyColumn(K keys) {
    return Column.of(keyType, keys, "keys");
  }

  final void lookUp(int operation, Batch keys, long missing, Column<?> out) {
    OperationNatives.lookUp(table, operation, keys, missing, Column.output(out, "out", keys));
  }

  /** Looks up the batch of an array, into a new array. */
  final <A> A lookUp(int operation, Batch keys, long missing, DataType<A> type) {
    A out = type.newArray((int) keys.length());
    OperationNatives.lookUp(table, operation, keys, missing, type.batchOf(out, "out"));
    return out;
  }

  final Batch keyBatch(K keys) {
    return keyType.batchOf(keys, "keys");
  }
}
