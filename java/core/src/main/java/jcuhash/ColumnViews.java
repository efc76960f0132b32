package jcuhash;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import jcuhash.internal.Operand;

/** Makes the columns that own nothing: views of arrays, of buffers and of other columns. */
final class ColumnViews {
  private ColumnViews() {}

  /** A view of the argument {@code name}. If that is a frame, it keeps its own names and types. */
  @SuppressWarnings("unchecked") // A is Frame if the type is a frame's.
  static <A> Column<A> ofArray(DataType<A> type, A array, String name) {
    if (type.isFrame() && array instanceof Frame frame) {
      frame.checkOpen(name);
      return (Column<A>) frame.rows().view();
    }
    return new Column<>(type, FieldRows.onHost(type.operandOf(array, name), false));
  }

  /** A view of a buffer whose byte order is {@code order}, which {@link Buffer} does not tell. */
  static <A> Column<A> ofBuffer(DataType<A> type, Buffer buffer, ByteOrder order) {
    if (order != ByteOrder.nativeOrder()) {
      throw new IllegalArgumentException(
          "the buffer's byte order is " + order + ", but must be ByteOrder.nativeOrder()");
    }
    Operand elements = Operand.ofBuffer(buffer, type.code);
    return new Column<>(type, FieldRows.onHost(elements, buffer.isReadOnly()));
  }

  /** A view of text or bytes as Arrow holds them. */
  static <A> Column<A> ofOffsets(DataType<A> type, Column<?> offsets, ByteBuffer bytes) {
    Operand allBytes = Operands.input(Column.ofBytes(requireNonNull(bytes, "bytes")), "bytes");
    Operand rows = Operand.ofOffsets(type.code, Operands.input(offsets, "offsets"), allBytes);
    return new Column<>(type, FieldRows.onHost(rows, true));
  }

  /** A view of numbers as vectors of the given type. */
  static <A> Column<A> ofVectors(Column<A> numbers, DataType<A> type) {
    FieldRows rows = (FieldRows) numbers.rows();
    if (rows.addedNulls() != null && numbers.nullCount() > 0) {
      throw new IllegalArgumentException(
          "a vector cannot hold a null number: add nulls to the vectors");
    }
    Operand vectors = rows.elements().asVectors(type.code, "the column");
    return new Column<>(type, FieldRows.onHost(vectors, rows.readOnly()));
  }

  /** See {@link Column#as}. */
  @SuppressWarnings("unchecked") // A dictionary's order does not change a type's array.
  static <B> Column<B> retyped(Column<?> column, DataType<B> type) {
    DataType<?> from = column.type();
    if (from.equals(type)) {
      return (Column<B>) column.view();
    }
    if (!isHeldAs(from, type) && !isHeldAs(type, from)) {
      throw new IllegalArgumentException(
          "a column of type %s has no view as %s: one must be temporal, and the other the INT or LONG of its width"
              .formatted(from, type));
    }
    FieldRows rows = (FieldRows) column.rows();
    return new Column<>(
        (DataType<B>) type.withDictionaryOrder(from.hasDictionaryOrder),
        new FieldRows(rows.elements().as(type.code), rows.addedNulls(), rows.readOnly(), false));
  }

  /** See {@link Column#ofDecimals}. */
  static Column<BigDecimal[]> ofDecimals(long[] unscaled, DataType<BigDecimal[]> type) {
    return new Column<>(type, FieldRows.onHost(Operand.ofUnscaled(unscaled, type.code), true));
  }

  /** A view of columns of one length, as the rows of a frame. */
  static Column<Frame> ofFields(List<String> names, List<Column<?>> columns) {
    DataType<Frame> type =
        DataType.frame(names, columns.stream().<DataType<?>>map(Column::type).toList());
    List<Column<?>> views = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      views.add(ofField(names.get(i), columns.get(i)));
    }
    return new Column<>(type, new FrameRows(views));
  }

  private static boolean isHeldAs(DataType<?> temporal, DataType<?> integer) {
    return temporal.code.isTemporal()
        && (integer.equals(DataType.INT) || integer.equals(DataType.LONG))
        && temporal.hasArrayOf(integer);
  }

  /** An unreadable column learns its name here, so that it is refused by its present one. */
  private static <A> Column<A> ofField(String name, Column<A> column) {
    Column<A> view = column.view();
    return view.rows() instanceof UnreadableRows unreadable
        ? new Column<>(view.type(), unreadable.named(name))
        : view;
  }
}
