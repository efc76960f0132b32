package jcuhash;

import jcuhash.internal.Codes.Type;
import jcuhash.internal.ColumnNatives;
import jcuhash.internal.NativeLibrary;
import jcuhash.internal.ObjectRows;
import jcuhash.internal.Operand;

/** Copies a column's rows into new Java arrays, or over the rows of another column. */
final class ColumnCopies {
  private ColumnCopies() {}

  /** See {@link Column#copyFrom}. */
  static <A> void overwrite(Column<A> target, Column<A> source) {
    NativeLibrary.load();
    DataType<A> type = target.type();
    type.checkFixedSize("copyFrom");
    Operand from = Operands.input(source, "source");
    Operand to = Operands.output(target, "the column", from);
    TimeZones.checkArgument("the source", source.type(), type);
    if (type.isPrimitive() || !to.isOnHeap()) {
      ColumnNatives.copy(from, to);
    } else if (source.type().equals(type) && source.length() == target.length()) {
      // The two may be views of one array of objects, so the source is copied first.
      ObjectRows.copy(type.operandOf(source.toArray(), "source"), to);
    } else {
      throw new IllegalArgumentException("the source must be like " + target + ", not " + source);
    }
  }

  /** See {@link Column#nulls}. */
  static boolean[] nulls(Column<?> column) {
    Operand source = Operands.receiver(column);
    boolean[] nulls = DataType.BOOLEAN.newArray(column.length());
    ColumnNatives.nulls(source, DataType.BOOLEAN.operandOf(nulls, "nulls"));
    return nulls;
  }

  /** See {@link Column#toArray()}. */
  static <A> A toArray(Column<A> column) {
    Operand source = Operands.receiver(column);
    DataType<A> type = column.type();
    if (column.rows() instanceof FrameRows frame) {
      DataType<Frame> frameType = DataType.frame(type.names(), type.types());
      return type.cast(new Frame(new Column<>(frameType, frame.map(ColumnCopies::onHeap))));
    }
    if (type.isPrimitive()) {
      checkNoNulls(column, "call toArray(missing), and nulls()");
    }
    A array = type.newArray(column.length());
    if (type.isPrimitive()) {
      ColumnNatives.copy(source, type.operandOf(array, "array"));
    } else if (!type.isNull()) {
      ObjectRows.copy(source, type.operandOf(array, "array"));
    }
    return array;
  }

  /** See {@link Column#toArray(Number)}. */
  static <A> A toArray(Column<A> column, Number missing) {
    Operand source = Operands.receiver(column);
    return filled(column.type(), source, MissingValue.bits(missing, column.type()));
  }

  /** See {@link Column#toArray(boolean)}. */
  static <A> A toArray(Column<A> column, boolean missing) {
    Operand source = Operands.receiver(column);
    if (!column.type().equals(DataType.BOOLEAN)) {
      throw new IllegalArgumentException("no flag can stand for a null of type " + column.type());
    }
    return filled(column.type(), source, missing ? 1 : 0);
  }

  /** See {@link Column#toUnscaledArray()}. */
  static long[] toUnscaledArray(Column<?> column) {
    Operand source = Operands.receiver(column);
    if (column.type().code.type() != Type.DECIMAL) {
      throw new IllegalArgumentException(
          "only decimals have unscaled values, and the column is of type " + column.type());
    }
    checkNoNulls(column, "filter them out, or call toArray()");
    long[] unscaled = DataType.LONG.newArray(column.length());
    ColumnNatives.copy(source, Operand.ofUnscaled(unscaled, column.type().code));
    return unscaled;
  }

  private static void checkNoNulls(Column<?> column, String advice) {
    long nulls = column.nullCount();
    if (nulls > 0) {
      throw new IllegalStateException("%d of the rows are null: %s".formatted(nulls, advice));
    }
  }

  /** The numbers or flags in a new array, with these bits for each null. */
  private static <A> A filled(DataType<A> type, Operand source, long bits) {
    A array = type.newArray(source.length());
    ColumnNatives.copyFilling(source, bits, type.operandOf(array, "array"));
    return array;
  }

  /** A view of a copy in Java arrays. The nulls of numbers or flags get an array of their own. */
  private static <A> Column<A> onHeap(Column<A> column) {
    DataType<A> type = column.type();
    if (type.isPrimitive() && column.nullCount() > 0) {
      A array = filled(type, Operands.receiver(column), 0);
      return ColumnViews.ofArray(type, array, "array").withNulls(column.nulls());
    }
    return ColumnViews.ofArray(type, toArray(column), "array");
  }
}
