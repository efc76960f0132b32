package jcuhash;

import static java.util.Objects.requireNonNull;

import jcuhash.internal.NativeLibrary;
import jcuhash.internal.Operand;

/** Checks the columns that a call reads or writes, and describes them for a native method. */
final class Operands {
  private Operands() {}

  /** The argument {@code name}, which a call reads. */
  static Operand input(Column<?> column, String name) {
    requireNonNull(column, name).checkOpen(name);
    return column.rows().operand();
  }

  /** The argument {@code name}, which a call writes while it uses the {@code others}. */
  static Operand output(Column<?> column, String name, Operand... others) {
    Operand output = input(column, name);
    if (column.rows() instanceof FieldRows field) {
      field.checkWritable(name);
    }
    for (Operand other : others) {
      if (output.overlapsOnHeap(other)) {
        throw new IllegalArgumentException("the output overlaps an input");
      }
    }
    return output;
  }

  /**
   * The column whose own method reads it. Such a call needs no device, so it may be the first to
   * need the native library.
   */
  static Operand receiver(Column<?> column) {
    NativeLibrary.load();
    return input(column, "the column");
  }
}
