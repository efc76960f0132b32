package jcuhash;

import java.io.IOException;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import jcuhash.internal.Codes.Function;
import jcuhash.internal.Codes.Type;
import jcuhash.internal.GroupByNatives;
import jcuhash.internal.Resource;
import jcuhash.internal.TypeCode;

/**
 * The plan of a group-by that has been read from its stored form.
 *
 * @param columns the names of the stored columns, in the form's order
 */
record StoredPlan(GroupPlan plan, List<String> columns) {
  static StoredPlan of(Resource stored) throws IOException {
    LongBuffer numbers = LongBuffer.wrap(GroupByNatives.storedNumbers(stored));
    Iterator<String> texts = List.of(GroupByNatives.storedTexts(stored)).iterator();
    int keyCount = (int) numbers.get();
    List<String> names = new ArrayList<>();
    List<DataType<?>> types = new ArrayList<>();
    for (long left = numbers.get(); left > 0; left--) {
      names.add(texts.next());
      types.add(type((int) numbers.get(), texts.next()).withDictionaryOrder(numbers.get() != 0));
    }
    List<Aggregate> aggregates = new ArrayList<>();
    while (numbers.hasRemaining()) {
      Function function = Function.values()[(int) numbers.get()];
      int column = (int) numbers.get();
      Aggregate aggregate =
          function == Function.COUNT_ROWS
              ? Aggregate.count()
              : Aggregate.of(function, names.get(column));
      String name = texts.next();
      aggregates.add(name.isEmpty() ? aggregate : aggregate.as(name));
    }
    try {
      // Where only rows are counted, any frame will do.
      DataType<Frame> input =
          names.isEmpty()
              ? DataType.frame(List.of(""), List.of(DataType.INT))
              : DataType.frame(names, types);
      return new StoredPlan(
          new GroupPlan(input, names.subList(0, keyCount), aggregates.toArray(Aggregate[]::new)),
          names);
    } catch (IllegalArgumentException refused) {
      throw new IOException("the stored table has been altered: " + refused.getMessage(), refused);
    }
  }

  /** Each stored column's position among those that the plan reads. */
  int[] positions() {
    List<String> read = List.of(plan.names());
    return columns.stream().mapToInt(read::indexOf).toArray();
  }

  private static DataType<?> type(int packed, String zone) {
    TypeCode code = TypeCode.unpack(packed);
    boolean takesZone = code.type() == Type.TIMESTAMP;
    return DataType.of(
        takesZone ? new TypeCode(code.type(), code.detail(), code.scale(), zone) : code);
  }
}
