package jcuhash;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.Map;
import jcuhash.internal.Operand;

/** The type of one side of a join that comes in batches. Any threads may use it at once. */
final class BatchType {
  private final Map<String, DataType<?>> columns = new LinkedHashMap<>();

  /** A column has a dictionary's order here once it has had that in any batch. */
  private volatile DataType<Frame> type;

  BatchType(DataType<Frame> type) {
    if (!type.isFrame()) {
      throw new IllegalArgumentException("the type must be a frame's, not " + type);
    }
    this.type = type;
    type.names().forEach(name -> columns.put(name, type.typeOf(name)));
    columns.forEach((name, column) -> column.checkReadable(name));
  }

  DataType<Frame> type() {
    return type;
  }

  String[] names() {
    return columns.keySet().toArray(String[]::new);
  }

  int[] codes() {
    return columns.values().stream().mapToInt(column -> column.code.packed()).toArray();
  }

  /** Finds the columns by name, and checks their types. The batch may have others. */
  Operand operand(Frame batch) {
    requireNonNull(batch, "batch").checkOpen("batch");
    return batch.operandOf(columns);
  }

  /** After a batch has been taken. */
  void noteOrders(Frame batch) {
    if (batch.type().hasDictionaryOrders()) {
      synchronized (this) {
        type = type.withDictionaryOrdersOf(batch.type());
      }
    }
  }
}
