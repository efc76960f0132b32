package jcuhash;

import jcuhash.internal.Operand;
import jcuhash.internal.Resource;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a column that is no frame.
 *
 * @param elements where they lie, with any nulls of their own
 * @param addedNulls part of a {@code boolean[]}, if {@link Column#withNulls} has added any
 * @param readOnly whether they must not be written
 * @param owns whether closing these frees their memory
 */
record FieldRows(Operand elements, @Nullable Operand addedNulls, boolean readOnly, boolean owns)
    implements Rows {
  static FieldRows onHost(Operand elements, boolean readOnly) {
    return new FieldRows(elements, null, readOnly, false);
  }

  static FieldRows onDevice(DataType<?> type, Resource resource, long address, long length) {
    Operand elements = Operand.ofColumn(resource, type.code, address, length);
    return new FieldRows(elements, null, false, true);
  }

  /** A view. A second set of flags is merged with the first, in a copy. */
  FieldRows withNulls(boolean[] isNull) {
    boolean[] flags = addedNulls == null ? isNull : isNull.clone();
    if (addedNulls != null) {
      boolean[] earlier = (boolean[]) addedNulls.memory();
      for (int row = 0; row < flags.length; row++) {
        flags[row] |= earlier[(int) addedNulls.start() + row];
      }
    }
    return new FieldRows(elements, DataType.BOOLEAN.operandOf(flags, "isNull"), readOnly, false);
  }

  /** {@code name} is the argument's. */
  void checkWritable(String name) {
    if (addedNulls != null) {
      throw new IllegalArgumentException(name + " is a view with nulls, and cannot be written");
    }
    if (readOnly) {
      throw new IllegalArgumentException(name + " is read-only, and cannot be written");
    }
  }

  @Override
  public long length() {
    return elements.length();
  }

  @Override
  public Operand operand() {
    return addedNulls == null ? elements : elements.withNulls(addedNulls);
  }

  @Override
  public FieldRows slice(long from, long length) {
    Operand nulls = addedNulls == null ? null : addedNulls.slice(from, length);
    return new FieldRows(elements.slice(from, length), nulls, readOnly, false);
  }

  @Override
  public boolean isClosed() {
    return elements.memory() instanceof Resource resource && resource.isClosed();
  }

  @Override
  public void close() {
    if (owns && elements.memory() instanceof Resource resource) {
      resource.close();
    }
  }
}
