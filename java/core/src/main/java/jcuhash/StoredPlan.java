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
      Aggregate aggregate = aggregate(numbers, names);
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

  /** Reads the three numbers of an aggregate. */
  private static Aggregate aggregate(LongBuffer numbers, List<String> names) {
    Function function = Function.values()[(int) numbers.get()];
    int column = (int) numbers.get();
    long parameter = numbers.get();
    return switch (function) {
      case COUNT_ROWS -> Aggregate.count();
      case CORRELATION -> Aggregate.correlation(names.get(column), names.get((int) parameter));
      default ->
          Aggregate.of(function, List.of(names.get(column)), Double.longBitsToDouble(parameter));
    };
  }

  private static DataType<?> type(int packed, String zone) {
    TypeCode code = TypeCode.unpack(packed);
    boolean takesZone = code.type() == Type.TIMESTAMP;
    return DataType.of(
        takesZone ? new TypeCode(code.type(), code.detail(), code.scale(), zone) : code);
  }
}
