package jcuhash;

import static java.util.Objects.requireNonNull;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import jcuhash.internal.ColumnNatives;
import jcuhash.internal.NativeLibrary;
import jcuhash.internal.Operand;
import jcuhash.internal.Resource;
import org.jspecify.annotations.Nullable;

/**
 * A batch, wherever it lies: in an array, in a buffer or on a device.
 *
 * <p>{@code of}, {@link #wrap} and {@link #slice} give views, which own nothing and need no
 * closing. Every other column owns memory on its device, and outlives the table that it came from.
 * One that is dropped unclosed is freed after a garbage collection, with a warning.
 *
 * <p>A buffer's position never moves. A read-only buffer is refused as an output, and a direct one
 * must lie at a multiple of its elements' size. While a call uses a buffer of an {@code Arena},
 * closing that arena throws {@link IllegalStateException}; once it is closed, the call does.
 *
 * <p>Any thread may use a column, and calls may share an input. While a call runs, nothing else may
 * change its inputs or use its output.
 *
 * @param <A> the Java array that holds such a batch
 */
public final class Column<A> implements AutoCloseable {
  private final DataType<A> type;
  private final Operand operand;
  private final boolean readOnly;

  /** For a slice, the original column that holds its elements; else null. */
  private final @Nullable Column<A> whole;

  private volatile boolean closed;

  private Column(DataType<A> type, Operand operand, boolean readOnly, @Nullable Column<A> whole) {
    this.type = type;
    this.operand = operand;
    this.readOnly = readOnly;
    this.whole = whole;
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied
   */
  public static Column<int[]> of(int[] array) {
    return of(DataType.INT, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied
   */
  public static Column<long[]> of(long[] array) {
    return of(DataType.LONG, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied
   */
  public static Column<float[]> of(float[] array) {
    return of(DataType.FLOAT, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied
   */
  public static Column<double[]> of(double[] array) {
    return of(DataType.DOUBLE, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied
   */
  public static Column<boolean[]> of(boolean[] array) {
    return of(DataType.BOOLEAN, array, "array");
  }

  /**
   * {@return a view of a buffer from its position to its limit}
   *
   * @param buffer a heap or direct buffer in native byte order
   */
  public static Column<int[]> of(IntBuffer buffer) {
    return of(DataType.INT, buffer, requireNonNull(buffer, "buffer").order());
  }

  /**
   * {@return a view of a buffer from its position to its limit}
   *
   * @param buffer a heap or direct buffer in native byte order
   */
  public static Column<long[]> of(LongBuffer buffer) {
    return of(DataType.LONG, buffer, requireNonNull(buffer, "buffer").order());
  }

  /**
   * {@return a view of a buffer from its position to its limit}
   *
   * @param buffer a heap or direct buffer in native byte order
   */
  public static Column<float[]> of(FloatBuffer buffer) {
    return of(DataType.FLOAT, buffer, requireNonNull(buffer, "buffer").order());
  }

  /**
   * {@return a view of a buffer from its position to its limit}
   *
   * @param buffer a heap or direct buffer in native byte order
   */
  public static Column<double[]> of(DoubleBuffer buffer) {
    return of(DataType.DOUBLE, buffer, requireNonNull(buffer, "buffer").order());
  }

  /**
   * {@return a view of a buffer of flags from its position to its limit}
   *
   * @param buffer a heap or direct buffer with one byte, 0 or 1, for each flag
   */
  public static Column<boolean[]> of(ByteBuffer buffer) {
    return of(DataType.BOOLEAN, requireNonNull(buffer, "buffer"), ByteOrder.nativeOrder());
  }

  /**
   * {@return a new column of zeros} Waits.
   *
   * @param <A> the array type of the elements
   * @param device where it lies; calls that take the column run on this device's stream
   * @param type the type of the elements
   * @param length their number
   */
  public static <A> Column<A> allocate(Device device, DataType<A> type, long length) {
    int code = requireNonNull(type, "type").code.ordinal();
    return owning(type, ColumnNatives.allocate(Device.resource(device), code, length), 0);
  }

  /**
   * {@return a view of another library's GPU memory} The memory is checked as far as the driver can
   * tell, and must outlive its use.
   *
   * @param <A> the array type of the elements
   * @param device the memory's GPU; calls that take the column run on this device's stream
   * @param type the type of the elements
   * @param address the address of the first element
   * @param length their number
   * @throws IllegalArgumentException on the CPU, or if the driver knows of no such memory
   */
  public static <A> Column<A> wrap(Device device, DataType<A> type, long address, long length) {
    int code = requireNonNull(type, "type").code.ordinal();
    long[] made = ColumnNatives.wrap(Device.resource(device), code, address, length);
    return onDevice(type, Resource.borrowing(made[0], ColumnNatives::release), made[1], made[2]);
  }

  /**
   * {@return a view of some of the elements} It is closed when the column that holds them is.
   *
   * @param from the first element's number
   * @param length the number of elements
   * @throws IllegalArgumentException if they are not all in this column
   */
  public Column<A> slice(long from, long length) {
    checkOpen("the column");
    if (from < 0 || length < 0 || length > length() - from) {
      throw new IllegalArgumentException(
          "a slice of %d from %d on is not within the length, %d"
              .formatted(length, from, length()));
    }
    return new Column<>(type, operand.slice(from, length), readOnly, whole == null ? this : whole);
  }

  /**
   * {@return a copy that owns its memory} Waits.
   *
   * @param device where the copy lies; calls that take the copy run on this device's stream
   */
  public Column<A> copyTo(Device device) {
    Resource target = Device.resource(device);
    return owning(type, ColumnNatives.copyTo(input(this, "the column"), target), 0);
  }

  /**
   * Overwrites the elements, and waits.
   *
   * @param source a column of the same length on any device, which does not overlap this one
   */
  public void copyFrom(Column<A> source) {
    NativeLibrary.load();
    Operand from = input(source, "source");
    ColumnNatives.copy(from, output(this, "the column", from));
  }

  /**
   * {@return the elements in a new array} Waits, also for earlier lookups into this column.
   *
   * @throws IllegalStateException if they are too many for an array
   */
  public A toArray() {
    checkOpen("the column");
    if (length() > Operand.MAX_ARRAY_LENGTH) {
      throw new IllegalStateException(
          length() + " elements are too many for an array: copy slices of the column");
    }
    A array = type.newArray((int) length());
    of(type, array, "array").copyFrom(this);
    return array;
  }

  /** {@return the number of elements} */
  public long length() {
    return operand.length();
  }

  /**
   * {@return where the first element lies, on its device or in a direct buffer}
   *
   * @throws IllegalStateException for heap memory, which has no address
   */
  public long address() {
    checkOpen("the column");
    if (operand.isOnHeap()) {
      throw new IllegalStateException("the column lies on the Java heap, and so has no address");
    }
    return operand.start();
  }

  /** {@return the type of the elements} */
  public DataType<A> type() {
    return type;
  }

  /**
   * Ends the use of this column, and frees its memory, if it owns any, once the calls and lookups
   * that use it are done. Closing a view does not affect the memory behind it. It may be repeated,
   * and may race with a call.
   */
  @Override
  public void close() {
    closed = true;
    if (whole == null && operand.memory() instanceof Resource resource) {
      resource.close();
    }
  }

  @Override
  public String toString() {
    return "Column[" + type + ", length=" + length() + (isClosed() ? ", closed]" : "]");
  }

  /** A view of the argument {@code name}. */
  static <A> Column<A> of(DataType<A> type, A array, String name) {
    return new Column<>(type, type.operandOf(array, name), false, null);
  }

  /** Takes over column {@code index} of those that a native method has made. */
  static <A> Column<A> owning(DataType<A> type, long[] made, int index) {
    int at = index * ColumnNatives.NUMBERS;
    Resource resource = Resource.owning(made[at], ColumnNatives::release, "Column");
    return onDevice(type, resource, made[at + 1], made[at + 2]);
  }

  /** Checks the argument {@code name}, which a call reads. */
  static Operand input(Column<?> column, String name) {
    requireNonNull(column, name).checkOpen(name);
    return column.operand;
  }

  /** Checks the argument {@code name}, which a call writes while it reads {@code input}. */
  static Operand output(Column<?> column, String name, Operand input) {
    Operand output = input(column, name);
    if (column.readOnly) {
      throw new IllegalArgumentException(name + " is a read-only buffer, and cannot be written");
    }
    if (output.overlapsOnHeap(input)) {
      throw new IllegalArgumentException("the output overlaps an input");
    }
    return output;
  }

  private static <A> Column<A> of(DataType<A> type, Buffer buffer, ByteOrder order) {
    if (order != ByteOrder.nativeOrder()) {
      throw new IllegalArgumentException(
          "the buffer's byte order is " + order + ", but must be ByteOrder.nativeOrder()");
    }
    return new Column<>(type, Operand.ofBuffer(buffer, type.code), buffer.isReadOnly(), null);
  }

  private static <A> Column<A> onDevice(
      DataType<A> type, Resource resource, long address, long length) {
    Operand operand = Operand.ofColumn(resource, type.code, type.width, address, length);
    return new Column<>(type, operand, false, null);
  }

  private boolean isClosed() {
    return closed || whole != null && whole.closed;
  }

  private void checkOpen(String name) {
    if (isClosed()) {
      throw new IllegalStateException(name + " is closed");
    }
  }
}
