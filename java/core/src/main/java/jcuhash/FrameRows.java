package jcuhash;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import jcuhash.internal.Operand;

/**
 * The rows of a frame.
 *
 * @param columns at least one, of one length; they are these rows' own, so no user can close them
 */
record FrameRows(List<Column<?>> columns) implements Rows {
  FrameRows map(UnaryOperator<Column<?>> change) {
    List<Column<?>> changed = new ArrayList<>(columns);
    changed.replaceAll(change);
    return new FrameRows(changed);
  }

  @Override
  public long length() {
    return columns.get(0).length();
  }

  @Override
  public Operand operand() {
    Operand[] fields = new Operand[columns.size()];
    Arrays.setAll(fields, i -> Operands.input(columns.get(i), "a column"));
    return Operand.ofFields(fields);
  }

  @Override
  public FrameRows slice(long from, long length) {
    return map(column -> column.slice(from, length));
  }

  @Override
  public boolean isClosed() {
    for (Column<?> column : columns) {
      if (column.isClosed()) {
        return true;
      }
    }
    return false;
  }

  @Override
  public void close() {
    columns.forEach(Column::close);
  }
}
