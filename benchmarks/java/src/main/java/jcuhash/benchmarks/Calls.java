package jcuhash.benchmarks;

import static jcuhash.Aggregate.sum;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongBiFunction;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jcuhash.BulkMap;
import jcuhash.BulkMultimap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Join;
import jcuhash.JoinType;
import jcuhash.KeyIndex;
import jcuhash.Merge;
import jcuhash.Options;

/**
 * Each call of the Java API on Java arrays, by the length of its batch, on large tables. Each batch
 * is used once in each call, so that its keys are not in the cache.
 *
 * @param <K> the array of the keys
 */
final class Calls<K> {
  private static final int[] BATCH_ROWS = {1000, 32_768, 1 << 20};
  private static final int MOST_BATCHES = 101;
  private static final int WARM_UP_KEYS = 30_000;
  private static final int LOOKUP_THREADS = 16;

  /** The key of number {@code n} has the value and the id {@code n}. */
  private record Batch<K>(int[] numbers, long[] values, K keys, K newKeys, Column<K> column) {
    Frame frame() {
      return Frame.of("key", column).with("left", Column.of(values));
    }
  }

  private final Device device;
  private final DataType<K> type;
  private final Function<int[], K> keysOf;
  private final Function<K, Column<K>> columnOf;
  private final Workload workload;
  private final Consumer<Measurement> report;
  private final List<List<Batch<K>>> batchesBySize = new ArrayList<>();
  private int numbersUsed;

  private Calls(
      Device device,
      DataType<K> type,
      Function<int[], K> keysOf,
      Function<K, Column<K>> columnOf,
      int keys,
      Consumer<Measurement> report) {
    this.device = device;
    this.type = type;
    this.keysOf = keysOf;
    this.columnOf = columnOf;
    this.workload = new Workload(keys);
    this.report = report;
    numbersUsed = keys;
    for (int rows : Arrays.stream(BATCH_ROWS).filter(rows -> rows <= keys).toArray()) {
      int batches = Math.max(3, Math.min(MOST_BATCHES, Math.min(keys / 2, 1 << 20) / rows)) | 1;
      batchesBySize.add(Stream.generate(() -> batch(rows)).limit(batches).toList());
    }
  }

  static void measure(Device cpu, Workload workload, Consumer<Measurement> report) {
    Function<int[], long[]> longs =
        numbers ->
            Arrays.stream(numbers).parallel().mapToLong(n -> n * 0x9E3779B97F4A7C15L).toArray();
    Function<int[], String[]> strings =
        numbers ->
            Arrays.stream(numbers)
                .parallel()
                .mapToObj(n -> "customer-" + (10_000_000L + n))
                .toArray(String[]::new);
    for (Device device : Device.best().isGpu() ? List.of(Device.best(), cpu) : List.of(cpu)) {
      // The first rounds only have the JIT compile the calls.
      for (int keys : new int[] {WARM_UP_KEYS, WARM_UP_KEYS, WARM_UP_KEYS, workload.keys()}) {
        Consumer<Measurement> kept = keys == workload.keys() ? report : each -> {};
        new Calls<>(device, DataType.LONG, longs, Column::of, keys, kept).timeAll();
        new Calls<>(
                device,
                DataType.STRING,
                strings,
                Column::of,
                Math.max(keys / 4, BATCH_ROWS[0]),
                kept)
            .timeAll();
      }
    }
  }

  private Batch<K> batch(int rows) {
    int[] fresh = IntStream.range(numbersUsed, numbersUsed + rows).toArray();
    numbersUsed += rows;
    int[] numbers = Arrays.stream(fresh).map(workload::presentAnswer).toArray();
    K keys = keysOf.apply(numbers);
    return new Batch<>(
        numbers,
        Arrays.stream(numbers).asLongStream().toArray(),
        keys,
        keysOf.apply(fresh),
        columnOf.apply(keys));
  }

  private void timeAll() {
    int[] numbers = workload.tabulate(number -> number);
    Column<K> keys = columnOf.apply(keysOf.apply(numbers));
    Column<long[]> values = Column.of(Arrays.stream(numbers).asLongStream().toArray());
    Options roomy = Options.defaults().expectedSize(numbersUsed + MOST_BATCHES * BATCH_ROWS[0]);
    try (Column<K> resident = keys.copyTo(device)) {
      timeMap(resident, values, roomy);
      timeIndexAndSet(resident, roomy);
      timeMultimapAndJoin(resident, values);
    }
    timeGroupByAndFrame();
  }

  private void timeMap(Column<K> keys, Column<long[]> values, Options options) {
    try (var map = BulkMap.create(device, type, DataType.LONG, options)) {
      map.put(keys, values);
      time(
          "BulkMap.get",
          batch -> map.get(batch.keys, -1),
          (batch, found) -> Arrays.equals(found, batch.values));
      time(
          "BulkMap.contains",
          batch -> map.contains(batch.keys),
          (batch, found) -> found[found.length - 1]);
      timeLookupsOfManyThreads(map);
      timeAllRows("BulkMap.put, known keys", batch -> map.put(batch.keys, batch.values).existing());
      timeAllRows(
          "BulkMap.putIfAbsent", batch -> map.putIfAbsent(batch.keys, batch.values).existing());
      timeAllRows(
          "BulkMap.merge", batch -> map.merge(batch.keys, batch.values, Merge.SUM).existing());
      timeAllRows("BulkMap.increment", batch -> map.increment(batch.keys).existing());
      timeAllRows("BulkMap.put, new keys", batch -> map.put(batch.newKeys, batch.values).added());
      timeAllRows("BulkMap.remove", batch -> map.remove(batch.newKeys));
      timeNewKeysOnTheGpu(
          "BulkMap.put, new keys on the GPU",
          DataType.LONG,
          (fresh, out) -> map.put(fresh, out).added());
    }
  }

  /** The time is that of all calls, divided by their number. */
  private void timeLookupsOfManyThreads(BulkMap<K, long[]> map) {
    List<Batch<K>> batches =
        Collections.nCopies(40, batchesBySize.get(0)).stream().flatMap(List::stream).toList();
    for (int threads : new int[] {1, LOOKUP_THREADS}) {
      try (var readers = new Readers(threads)) {
        Timing timing =
            new RunBudget(3, 3, 0)
                .median(
                    () -> {
                      long start = System.nanoTime();
                      readers.read(batches, batch -> map.get(batch.keys, -1));
                      return (System.nanoTime() - start) / 1e6 / batches.size();
                    });
        report.accept(
            measurement("BulkMap.get, in a loop", BATCH_ROWS[0], timing).at("threads", threads));
      }
    }
  }

  private void timeIndexAndSet(Column<K> keys, Options options) {
    try (var index = KeyIndex.create(device, type, options);
        var set = BulkSet.create(device, type, options);
        var ids = Column.allocate(device, DataType.INT, keys.length())) {
      index.add(keys, ids);
      set.add(keys);
      time(
          "KeyIndex.idsOf",
          batch -> index.idsOf(batch.keys),
          (batch, found) -> Arrays.equals(found, batch.numbers));
      time(
          "KeyIndex.keysOf",
          batch -> index.keysOf(batch.numbers),
          (batch, found) -> Objects.deepEquals(found, batch.keys));
      time(
          "KeyIndex.add, known keys",
          batch -> index.add(batch.keys),
          (batch, found) -> Arrays.equals(found, batch.numbers));
      time(
          "KeyIndex.add, new keys",
          batch -> index.add(batch.newKeys),
          (batch, found) -> found[found.length - 1] == index.size() - 1);
      timeAllRows("BulkSet.add, new keys", batch -> set.add(batch.newKeys).added());
      timeNewKeysOnTheGpu(
          "KeyIndex.add, new keys on the GPU",
          DataType.INT,
          (fresh, out) -> index.add(fresh, out).added());
    }
  }

  /** For the shortest batches, with the keys and one more column on the device. */
  private <A> void timeNewKeysOnTheGpu(
      String name, DataType<A> other, ToLongBiFunction<Column<K>, Column<A>> call) {
    if (!device.isGpu()) {
      return;
    }
    int rows = BATCH_ROWS[0];
    K fresh =
        keysOf.apply(IntStream.range(numbersUsed, numbersUsed + MOST_BATCHES * rows).toArray());
    try (Column<K> keys = columnOf.apply(fresh).copyTo(device);
        Column<A> column = Column.allocate(device, other, rows)) {
      List<Double> times = new ArrayList<>();
      long added = 0;
      for (long from = 0; from < keys.length(); from += rows) {
        Column<K> batch = keys.slice(from, rows);
        long start = System.nanoTime();
        added += call.applyAsLong(batch, column);
        times.add((System.nanoTime() - start) / 1e6);
      }
      report.accept(measurement(name, rows, Timing.median(times)).wrong(keys.length() - added));
    }
  }

  private void timeMultimapAndJoin(Column<K> keys, Column<long[]> values) {
    try (var multimap = BulkMultimap.build(device, keys, values);
        Join join = Join.build(device, Frame.of("key", keys).with("right", values), "key")) {
      time(
          "BulkMultimap.count",
          batch -> multimap.count(batch.keys),
          (batch, counts) -> Arrays.stream(counts).allMatch(n -> n == 1));
      timeAllRows(
          "BulkMultimap.getAll",
          batch -> closing(multimap.getAll(batch.column), all -> all.values().length()));
      timeAllRows("Join.count", batch -> join.count(batch.frame(), JoinType.INNER));
      timeAllRows(
          "Join.rows",
          batch ->
              closing(join.rows(batch.frame(), JoinType.INNER), rows -> rows.right().length()));
      timeAllRows(
          "Join.probe", batch -> closing(join.probe(batch.frame(), JoinType.INNER), Frame::length));
    }
    timeAllRows(
        "Join.build",
        batch -> closing(Join.build(device, batch.frame(), "key"), join -> batch.numbers.length));
  }

  private void timeGroupByAndFrame() {
    List<String> keys = List.of("key");
    timeAllRows(
        "GroupBy.run",
        batch -> closing(GroupBy.run(device, batch.frame(), keys, sum("left")), Frame::length));
    // The work of an add may come later, so the time is that of all batches and of what ends them.
    for (List<Batch<K>> batches : batchesBySize) {
      int rows = batches.get(0).numbers.length;
      try (GroupBy groups =
          GroupBy.create(device, batches.get(0).frame().type(), keys, sum("left"))) {
        long start = System.nanoTime();
        batches.forEach(batch -> groups.add(batch.frame()));
        boolean isRight = groups.size() == Math.min((long) rows * batches.size(), workload.keys());
        var timing = new Timing((System.nanoTime() - start) / 1e6 / batches.size(), 1);
        report.accept(measurement("GroupBy.add", rows, timing).wrong(isRight ? 0 : 1));
      }
    }
    timeAllRows("Frame.copyTo", batch -> closing(batch.frame().copyTo(device), Frame::length));
    timeAllRows(
        "Frame.concat",
        batch -> closing(Frame.concat(device, List.of(batch.frame())), Frame::length));
    if (!device.isGpu()) {
      timeAllRows(
          "Frame.partition",
          batch ->
              batch.frame().partition(16, "key").stream()
                  .mapToLong(part -> closing(part, Frame::length))
                  .sum());
    }
  }

  /** For a call whose count is that of its rows. */
  private void timeAllRows(String name, ToLongFunction<Batch<K>> call) {
    time(name, call::applyAsLong, (batch, count) -> count == batch.numbers.length);
  }

  private <T> void time(String name, Function<Batch<K>, T> call, BiPredicate<Batch<K>, T> isRight) {
    for (List<Batch<K>> batches : batchesBySize) {
      List<Double> times = new ArrayList<>();
      long wrong = 0;
      for (Batch<K> batch : batches) {
        long start = System.nanoTime();
        T answer = call.apply(batch);
        times.add((System.nanoTime() - start) / 1e6);
        wrong += isRight.test(batch, answer) ? 0 : 1;
      }
      report.accept(
          measurement(name, batches.get(0).numbers.length, Timing.median(times)).wrong(wrong));
    }
  }

  private Measurement measurement(String call, int rows, Timing timing) {
    String contender = device.isGpu() ? Measurement.OURS : Measurement.OURS + ", CPU";
    return new Measurement(contender, call, rows, timing).at("keys", type.toString());
  }

  private static <T extends AutoCloseable> long closing(T made, ToLongFunction<T> count) {
    try (made) {
      return count.applyAsLong(made);
    } catch (Exception cause) {
      throw new IllegalStateException(cause);
    }
  }
}
