package jcuhash;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import jcuhash.internal.Codes.Type;
import jcuhash.internal.GroupByNatives;
import jcuhash.internal.Operand;
import jcuhash.internal.Resource;
import jcuhash.internal.TypeCode;

/**
 * Translates between a group-by's columns by name and the native library's fields by position.
 *
 * <p>It checks what the native library cannot see: names, time zones, dictionaries' orders and
 * unreadable columns. All other checks, such as which aggregate takes which type, are the native
 * library's alone.
 */
final class GroupPlan {
  private final List<String> keys;
  private final List<Aggregate> aggregates;

  /** The columns that are read, each once and the keys first. There may be none. */
  private final Map<String, DataType<?>> read = new LinkedHashMap<>();

  /** Those of them that had an ordered dictionary's order in the input's type or in any batch. */
  private final Set<String> withDictionaryOrder = ConcurrentHashMap.newKeySet();

  GroupPlan(DataType<Frame> input, List<String> keys, Aggregate... aggregates) {
    this.keys = List.copyOf(requireNonNull(keys, "keys"));
    this.aggregates = List.of(requireNonNull(aggregates, "aggregates"));
    for (String key : this.keys) {
      read.put(key, input.typeOf(key));
    }
    for (Aggregate aggregate : this.aggregates) {
      aggregate.columns.forEach(column -> read.put(column, input.typeOf(column)));
    }
    DataType.checkDistinct(resultNames());
    read.forEach((name, type) -> type.checkReadable(name));
    checkOrders(input);
    noteOrders(input);
  }

  private GroupPlan(GroupPlan original) {
    keys = original.keys;
    aggregates = original.aggregates;
    read.putAll(original.read);
    noteOrders(original);
  }

  GroupPlan copy() {
    return new GroupPlan(this);
  }

  /** Refuses the plan of a group-by that cannot be merged with this one's. */
  void checkIsLike(GroupPlan other) {
    checkSame("keys", keys, other.keys);
    checkSame("aggregates", calls(), other.calls());
    checkSame("types", read, other.read);
  }

  int positionOfKey(String key) {
    if (!keys.contains(requireNonNull(key, "key"))) {
      throw new IllegalArgumentException("there is no key \"%s\" among %s".formatted(key, keys));
    }
    return keys.indexOf(key);
  }

  /** A native writer of the stored form, which gets what only this plan knows. */
  long openWriter(Resource groupBy) {
    String[] names = names();
    return GroupByNatives.writer(
        groupBy,
        read.values().stream()
            .map(type -> Objects.toString(type.code.zone(), ""))
            .toArray(String[]::new),
        IntStream.range(0, names.length)
            .filter(at -> withDictionaryOrder.contains(names[at]))
            .toArray(),
        aggregates.stream().map(aggregate -> aggregate.name).toArray(String[]::new));
  }

  /** The names of the columns that are read. */
  String[] names() {
    return read.keySet().toArray(String[]::new);
  }

  /** The codes of their types. Without a column to read, one of nulls stands for the rows. */
  int[] types() {
    return read.isEmpty()
        ? new int[] {TypeCode.of(Type.NULL).packed()}
        : read.values().stream().mapToInt(type -> type.code.packed()).toArray();
  }

  int keyCount() {
    return keys.size();
  }

  /** As {@link GroupByNatives#group} takes them. */
  long[] aggregateCodes() {
    Map<String, Integer> positions = new HashMap<>();
    read.keySet().forEach(name -> positions.put(name, positions.size()));
    LongStream.Builder codes = LongStream.builder();
    for (Aggregate aggregate : aggregates) {
      List<Integer> fields = aggregate.columns.stream().map(positions::get).toList();
      codes.add(aggregate.function.ordinal());
      codes.add(fields.isEmpty() ? 0 : fields.get(0));
      codes.add(fields.size() > 1 ? fields.get(1) : Double.doubleToLongBits(aggregate.share));
    }
    return codes.build().toArray();
  }

  /** Checks the argument {@code name}, and picks the columns that are read. */
  Operand operand(Frame batch, String name) {
    requireNonNull(batch, name).checkOpen(name);
    if (read.isEmpty()) {
      return Operand.ofFields(Operand.ofNulls(batch, batch.length()));
    }
    checkOrders(batch.type());
    return batch.operandOf(read);
  }

  /** Notes which columns of a batch have a dictionary's order, so that the result keeps it. */
  void noteOrders(DataType<Frame> batch) {
    for (String name : read.keySet()) {
      if (batch.typeOf(name).hasDictionaryOrder) {
        withDictionaryOrder.add(name);
      }
    }
  }

  void noteOrders(GroupPlan other) {
    withDictionaryOrder.addAll(other.withDictionaryOrder);
  }

  List<String> resultNames() {
    List<String> names = new ArrayList<>(keys);
    aggregates.forEach(aggregate -> names.add(aggregate.name));
    return names;
  }

  /** Takes over the result that a native method has made. */
  Frame takeOver(long[] made) {
    List<DataType<?>> like = new ArrayList<>();
    keys.forEach(key -> like.add(typeOfValues(key)));
    for (Aggregate aggregate : aggregates) {
      // The native library names the type of a count, a sum and the like.
      like.add(picksAValue(aggregate) ? typeOfValues(aggregate.columns.get(0)) : DataType.LONG);
    }
    return new Frame(OwnedColumns.ofFrame(resultNames(), like, made));
  }

  private List<Aggregate> calls() {
    return aggregates.stream().map(Aggregate::unnamed).toList();
  }

  private static void checkSame(String what, Object ours, Object others) {
    if (!ours.equals(others)) {
      throw new IllegalArgumentException(
          "the other group-by has the %s %s, and this one %s".formatted(what, others, ours));
    }
  }

  private void checkOrders(DataType<Frame> batch) {
    for (Aggregate aggregate : aggregates) {
      if (ordersValues(aggregate) && batch.typeOf(aggregate.columns.get(0)).hasDictionaryOrder) {
        String column = aggregate.columns.get(0);
        String call = aggregate.function.name().toLowerCase(Locale.ROOT);
        batch.typeOf(column).checkOrderedByValue(call, "the column \"" + column + "\"");
      }
    }
  }

  /** The type of a result's column that holds values of this column. */
  private DataType<?> typeOfValues(String column) {
    return read.get(column).withDictionaryOrder(withDictionaryOrder.contains(column));
  }

  private static boolean ordersValues(Aggregate aggregate) {
    return switch (aggregate.function) {
      case MIN, MAX, MEDIAN, QUANTILE -> true;
      default -> false;
    };
  }

  private static boolean picksAValue(Aggregate aggregate) {
    return switch (aggregate.function) {
      case MIN, MAX, FIRST, LAST -> true;
      default -> false;
    };
  }
}
