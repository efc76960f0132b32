package jcuhash;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.List;
import java.util.UUID;
import jcuhash.internal.Call;
import jcuhash.internal.ColumnNatives;
import jcuhash.internal.Operand;
import jcuhash.internal.Resource;
import org.jspecify.annotations.Nullable;

/**
 * A batch, wherever it lies: in an array, in a buffer or on a device.
 *
 * <p>{@code of}, {@link #wrap}, {@link #slice}, {@link #withNulls}, {@link #as} and {@link
 * #asVectors} give views, which own nothing and need no closing. Every other column owns memory on
 * its device, and outlives what made it. One that is dropped unclosed is freed after a garbage
 * collection, with a warning.
 *
 * <p>Any row may be null. A null element of a {@code String[]}, {@code byte[][]} or {@code UUID[]}
 * is one. Text is never altered: the first call that reads a {@code String} with a lone surrogate,
 * or bytes that are not UTF-8, throws an {@link IllegalArgumentException} that names the row.
 *
 * <p>A buffer's position never moves. A read-only buffer is refused as an output, and a direct one
 * must lie at a multiple of its elements' size. While a call uses a buffer of an {@code Arena},
 * closing that arena throws {@link IllegalStateException}; once it is closed, the call does.
 *
 * <p>Any thread may use a column, and calls may share an input. While a call runs, nothing else may
 * change its inputs or use its output.
 *
 * @param <A> the Java array that holds such a batch, or {@link Frame}
 */
@SuppressWarnings("exports") // Users need not have the annotation Nullable.
public final class Column<A> implements AutoCloseable {
  private final DataType<A> type;
  private final Rows rows;
  private volatile boolean closed;

  Column(DataType<A> type, Rows rows) {
    this.type = type;
    this.rows = rows;
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied
   */
  public static Column<int[]> of(int[] array) {
    return ColumnViews.ofArray(DataType.INT, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied
   */
  public static Column<long[]> of(long[] array) {
    return ColumnViews.ofArray(DataType.LONG, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied
   */
  public static Column<float[]> of(float[] array) {
    return ColumnViews.ofArray(DataType.FLOAT, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied
   */
  public static Column<double[]> of(double[] array) {
    return ColumnViews.ofArray(DataType.DOUBLE, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied
   */
  public static Column<boolean[]> of(boolean[] array) {
    return ColumnViews.ofArray(DataType.BOOLEAN, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied
   */
  public static Column<byte[]> of(byte[] array) {
    return ColumnViews.ofArray(DataType.BYTE, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied
   */
  public static Column<short[]> of(short[] array) {
    return ColumnViews.ofArray(DataType.SHORT, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied; null is a null
   */
  public static Column<String[]> of(@Nullable String[] array) {
    return ColumnViews.ofArray(DataType.STRING, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied; null is a null
   */
  public static Column<byte[][]> of(byte[] @Nullable [] array) {
    return ColumnViews.ofArray(DataType.BYTES, array, "array");
  }

  /**
   * {@return a view of an array}
   *
   * @param array the elements, which are not copied; null is a null
   */
  public static Column<UUID[]> of(@Nullable UUID[] array) {
    return ColumnViews.ofArray(DataType.UUIDS, array, "array");
  }

  /**
   * {@return a view of a frame, whose rows are keys of several fields}
   *
   * @param frame the columns, which are not copied
   */
  public static Column<Frame> of(Frame frame) {
    return ColumnViews.ofArray(requireNonNull(frame, "frame").type(), frame, "frame");
  }

  /**
   * {@return a view of a buffer from its position to its limit}
   *
   * @param buffer a heap or direct buffer in native byte order
   */
  public static Column<short[]> of(ShortBuffer buffer) {
    return ColumnViews.ofBuffer(DataType.SHORT, buffer, requireNonNull(buffer, "buffer").order());
  }

  /**
   * {@return a view of a buffer from its position to its limit}
   *
   * @param buffer a heap or direct buffer in native byte order
   */
  public static Column<int[]> of(IntBuffer buffer) {
    return ColumnViews.ofBuffer(DataType.INT, buffer, requireNonNull(buffer, "buffer").order());
  }

  /**
   * {@return a view of a buffer from its position to its limit}
   *
   * @param buffer a heap or direct buffer in native byte order
   */
  public static Column<long[]> of(LongBuffer buffer) {
    return ColumnViews.ofBuffer(DataType.LONG, buffer, requireNonNull(buffer, "buffer").order());
  }

  /**
   * {@return a view of a buffer from its position to its limit}
   *
   * @param buffer a heap or direct buffer in native byte order
   */
  public static Column<float[]> of(FloatBuffer buffer) {
    return ColumnViews.ofBuffer(DataType.FLOAT, buffer, requireNonNull(buffer, "buffer").order());
  }

  /**
   * {@return a view of a buffer from its position to its limit}
   *
   * @param buffer a heap or direct buffer in native byte order
   */
  public static Column<double[]> of(DoubleBuffer buffer) {
    return ColumnViews.ofBuffer(DataType.DOUBLE, buffer, requireNonNull(buffer, "buffer").order());
  }

  /**
   * {@return a view of a buffer of flags from its position to its limit}
   *
   * @param buffer a heap or direct buffer with one byte, 0 or 1, for each flag
   */
  public static Column<boolean[]> of(ByteBuffer buffer) {
    return ColumnViews.ofBuffer(
        DataType.BOOLEAN, requireNonNull(buffer, "buffer"), ByteOrder.nativeOrder());
  }

  /**
   * {@return a view of a buffer of numbers from its position to its limit}
   *
   * @param numbers a heap or direct buffer
   */
  public static Column<byte[]> ofBytes(ByteBuffer numbers) {
    return ColumnViews.ofBuffer(
        DataType.BYTE, requireNonNull(numbers, "numbers"), ByteOrder.nativeOrder());
  }

  /**
   * {@return a view of text as Arrow holds it} Row {@code i} is the bytes from offset {@code i} to
   * the next. A call refuses a row whose offsets fall or leave the bytes.
   *
   * @param offsets one more than there are rows, in native byte order; the first need not be 0
   * @param bytes UTF-8; offsets count from this buffer's position
   */
  public static Column<String[]> ofUtf8(IntBuffer offsets, ByteBuffer bytes) {
    return ColumnViews.ofOffsets(DataType.STRING, of(requireNonNull(offsets, "offsets")), bytes);
  }

  /**
   * {@return a view of text as Arrow holds it} Row {@code i} is the bytes from offset {@code i} to
   * the next. A call refuses a row whose offsets fall or leave the bytes.
   *
   * @param offsets one more than there are rows, in native byte order; the first need not be 0
   * @param bytes UTF-8; offsets count from this buffer's position
   */
  public static Column<String[]> ofUtf8(LongBuffer offsets, ByteBuffer bytes) {
    return ColumnViews.ofOffsets(DataType.STRING, of(requireNonNull(offsets, "offsets")), bytes);
  }

  /**
   * {@return a view of strings of bytes as Arrow holds them} Row {@code i} is the bytes from offset
   * {@code i} to the next. A call refuses a row whose offsets fall or leave the bytes.
   *
   * @param offsets one more than there are rows, in native byte order; the first need not be 0
   * @param bytes any bytes; offsets count from this buffer's position
   */
  public static Column<byte[][]> ofBinary(IntBuffer offsets, ByteBuffer bytes) {
    return ColumnViews.ofOffsets(DataType.BYTES, of(requireNonNull(offsets, "offsets")), bytes);
  }

  /**
   * {@return a view of strings of bytes as Arrow holds them} Row {@code i} is the bytes from offset
   * {@code i} to the next. A call refuses a row whose offsets fall or leave the bytes.
   *
   * @param offsets one more than there are rows, in native byte order; the first need not be 0
   * @param bytes any bytes; offsets count from this buffer's position
   */
  public static Column<byte[][]> ofBinary(LongBuffer offsets, ByteBuffer bytes) {
    return ColumnViews.ofOffsets(DataType.BYTES, of(requireNonNull(offsets, "offsets")), bytes);
  }

  /**
   * {@return a read-only view of decimals} With a scale of 2, the number 1999 stands for 19.99. A
   * call that reads a number of more digits than the precision refuses it.
   *
   * @param unscaled the numbers, which are not copied
   * @param precision as for {@link DataType#decimal}
   * @param scale as for {@link DataType#decimal}
   */
  public static Column<BigDecimal[]> ofDecimals(long[] unscaled, int precision, int scale) {
    return ColumnViews.ofDecimals(
        requireNonNull(unscaled, "unscaled"), DataType.decimal(precision, scale));
  }

  /**
   * {@return a new column of zeros} Waits.
   *
   * @param <A> the array type of the elements
   * @param device where it lies; calls that take the column run on this device's stream
   * @param type the type of the elements: no text, bytes or frame
   * @param length their number
   */
  public static <A> Column<A> allocate(Device device, DataType<A> type, long length) {
    requireNonNull(type, "type").checkFixedSize("allocate");
    return OwnedColumns.of(
        type, ColumnNatives.allocate(Device.resource(device), type.code.packed(), length));
  }

  /**
   * {@return a view of another library's GPU memory} The memory is checked as far as the driver can
   * tell, and must outlive its use.
   *
   * @param <A> the array type of the elements
   * @param device the memory's GPU; calls that take the column run on this device's stream
   * @param type the type of the elements: no text, bytes or frame
   * @param address the address of the first element
   * @param length their number
   * @throws IllegalArgumentException on the CPU, or if the driver knows of no such memory
   */
  public static <A> Column<A> wrap(Device device, DataType<A> type, long address, long length) {
    requireNonNull(type, "type").checkFixedSize("wrap");
    long[] made = ColumnNatives.wrap(Device.resource(device), type.code.packed(), address, length);
    Resource resource = Resource.borrowing(made[0], ColumnNatives::release);
    return new Column<>(type, FieldRows.onDevice(type, resource, made[1], made[2]));
  }

  /**
   * {@return a view of some of the elements} It is closed when the column that owns them is.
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
    return new Column<>(type, rows.slice(from, length));
  }

  /**
   * {@return a view with these nulls added} What lies under a null is never looked at.
   *
   * @param isNull a flag for each row
   * @throws IllegalArgumentException for a frame, whose columns take the nulls
   */
  public Column<A> withNulls(boolean[] isNull) {
    checkOpen("the column");
    if (requireNonNull(isNull, "isNull").length != length()) {
      throw new IllegalArgumentException(
          "isNull must have length " + length() + ", not " + isNull.length);
    }
    if (rows instanceof UnreadableRows unreadable) {
      throw unreadable.refusal();
    }
    if (!(rows instanceof FieldRows field)) {
      throw new IllegalArgumentException("a frame's rows cannot be null: add nulls to its columns");
    }
    return new Column<>(type, field.withNulls(isNull));
  }

  /**
   * {@return a view of integers as dates or times, or the other way round} No number changes.
   *
   * @param <B> the array type of the view's elements
   * @param type a temporal type if this is the {@code INT} or {@code LONG} of its width, or that
   *     integer type if this is temporal
   */
  public <B> Column<B> as(DataType<B> type) {
    checkOpen("the column");
    return ColumnViews.retyped(this, requireNonNull(type, "type"));
  }

  /**
   * {@return a view of these numbers as {@linkplain DataType#vector vectors}} Its length counts
   * those. A call that reads it refuses a null number: add nulls to the vectors.
   *
   * @param length how many numbers make a vector
   * @throws IllegalArgumentException unless these are integers or floats that make whole vectors
   */
  public Column<A> asVectors(int length) {
    checkOpen("the column");
    return ColumnViews.ofVectors(this, DataType.vector(type, length));
  }

  /** {@return how many rows are null} Waits. A frame's rows never are. */
  public long nullCount() {
    return Call.get(length(), () -> ColumnNatives.nullCount(Operands.receiver(this)));
  }

  /** {@return whether each row is null} Waits. */
  public boolean[] nulls() {
    return Call.get(length(), () -> ColumnCopies.nulls(this));
  }

  /**
   * {@return the rows of these numbers, in a column that owns its memory} It runs on a GPU if
   * either column lies there, and else on the CPU. Waits.
   *
   * @param rows {@code INT} or {@code LONG} row numbers; -1 or a null gives a null
   * @throws IllegalArgumentException if any other number is outside this column
   */
  public Column<A> take(Column<?> rows) {
    return OwnedColumns.of(
        type,
        Call.get(
            length(),
            () -> ColumnNatives.take(Operands.receiver(this), Operands.input(rows, "rows"))));
  }

  /**
   * {@return the flagged rows, in a column that owns its memory} It runs as {@link #take} does.
   *
   * @param keep a flag for each row; a null drops its row
   */
  public Column<A> filter(Column<boolean[]> keep) {
    return OwnedColumns.of(
        type,
        Call.get(
            length(),
            () -> ColumnNatives.filter(Operands.receiver(this), Operands.input(keep, "keep"))));
  }

  /**
   * {@return a copy that owns its memory} Waits.
   *
   * @param device where the copy lies; calls that take the copy run on this device's stream
   */
  public Column<A> copyTo(Device device) {
    Resource target = Device.resource(device);
    return OwnedColumns.of(
        type, Call.get(length(), () -> ColumnNatives.copyTo(Operands.receiver(this), target)));
  }

  /**
   * Overwrites the elements, and waits.
   *
   * @param source a column of the same length on any device, which does not overlap this one
   * @throws IllegalArgumentException for text, bytes and frames, and for a null that this column
   *     cannot take
   */
  public void copyFrom(Column<A> source) {
    Call.run(length(), () -> ColumnCopies.overwrite(this, source));
  }

  /**
   * {@return the elements in a new array, or for a frame in a frame over new arrays} Waits, also
   * for earlier lookups into this column. A null text, byte string or UUID is a null element.
   *
   * @throws IllegalStateException if they are too many for an array, or a number or flag is null
   */
  public A toArray() {
    return Call.get(length(), () -> ColumnCopies.toArray(this));
  }

  /**
   * {@return the numbers in a new array} Waits.
   *
   * @param missing what stands for a null, which an integer type must hold exactly
   */
  public A toArray(Number missing) {
    return Call.get(length(), () -> ColumnCopies.toArray(this, missing));
  }

  /**
   * {@return the flags in a new array} Waits.
   *
   * @param missing what stands for a null
   */
  public A toArray(boolean missing) {
    return Call.get(length(), () -> ColumnCopies.toArray(this, missing));
  }

  /**
   * {@return the unscaled values of decimals in a new array} Waits.
   *
   * @throws ArithmeticException if one does not fit a {@code long}
   * @throws IllegalStateException if one is null
   */
  public long[] toUnscaledArray() {
    return Call.get(length(), () -> ColumnCopies.toUnscaledArray(this));
  }

  /** {@return the number of elements} */
  public long length() {
    return rows.length();
  }

  /**
   * {@return where the first element lies, on its device or in a direct buffer}
   *
   * @throws IllegalStateException for heap memory and Arrow's vectors, which have no address
   * @throws IllegalArgumentException for text, bytes and frames
   */
  public long address() {
    checkOpen("the column");
    type.checkFixedSize("address");
    Operand elements = ((FieldRows) rows).elements();
    if (!elements.hasAddress()) {
      throw new IllegalStateException(
          "the column lies %s, and so has no address"
              .formatted(elements.isOnHeap() ? "on the Java heap" : "in an Arrow vector"));
    }
    if (elements.memory() instanceof Resource onDevice) {
      ColumnNatives.lendAddress(onDevice);
    }
    return elements.start();
  }

  /** {@return the type of the elements} */
  public DataType<A> type() {
    return type;
  }

  /**
   * Ends the use of this column, and frees its memory, if it owns any, once the calls and lookups
   * that use it are done. Closing a view closes nothing else. It may be repeated, and may race with
   * a call.
   */
  @Override
  public void close() {
    closed = true;
    rows.close();
  }

  @Override
  public String toString() {
    return "Column[" + type + ", length=" + length() + (isClosed() ? ", closed]" : "]");
  }

  Rows rows() {
    return rows;
  }

  Column<A> view() {
    return slice(0, length());
  }

  /** The columns of a frame, which the caller must not close. */
  List<Column<?>> fields() {
    return ((FrameRows) rows).columns();
  }

  boolean isClosed() {
    return closed || rows.isClosed();
  }

  void checkOpen(String name) {
    if (isClosed()) {
      throw new IllegalStateException(name + " is closed");
    }
  }
}
