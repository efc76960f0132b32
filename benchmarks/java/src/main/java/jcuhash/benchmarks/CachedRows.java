package jcuhash.benchmarks;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Options;

/**
 * Rows of floats in a full map, with every column on its device. The runs follow each other at
 * once, each with keys of its own, and a run's time includes the wait.
 */
final class CachedRows implements AutoCloseable {
  private static final int MOST_BATCH_ROWS = 1 << 20;
  private static final int RUNS = 11;
  private static final int EVICTING_RUNS = 63;
  private static final int CHECKED_ROWS = 1000;

  /** The JIT compiles a call after so many. */
  private static final int WARM_UP_CALLS = 2000;

  private interface Call {
    void run(Column<long[]> keys, Column<float[]> values, Column<float[]> out);
  }

  /** Known keys with their values, and the numbers of which those consist. */
  private record Batch(Column<long[]> keys, Column<float[]> values, int[] answers) {}

  private final Device device = Device.best();
  private final int floats;
  private final int size;
  private final int batchRows;
  private final Consumer<Measurement> report;
  private final SplittableRandom random = new SplittableRandom(1);

  /**
   * Row {@code r} is {@code r} throughout, and belongs to each key whose number leaves that
   * remainder.
   */
  private final Column<float[]> rows;

  private final Column<float[]> out;

  private CachedRows(int floats, int size, Consumer<Measurement> report) {
    this.floats = floats;
    this.batchRows = Math.min(MOST_BATCH_ROWS, size / 16);
    this.size = size / batchRows * batchRows;
    this.report = report;
    float[] numbers = new float[batchRows * floats];
    for (int row = 0; row < batchRows; row++) {
      Arrays.fill(numbers, row * floats, (row + 1) * floats, row);
    }
    rows = Column.of(numbers).asVectors(floats).copyTo(device);
    out = Column.allocate(device, rows.type(), batchRows);
  }

  /** Rows of more than 32 floats get fewer keys, so that the map is no larger. */
  static void measure(Workload workload, Consumer<Measurement> report) {
    for (int floats : new int[] {8, 32, 64, 128}) {
      try (var trial = new CachedRows(floats, workload.keys() / Math.max(floats / 32, 1), report)) {
        trial.measureWithoutRecency();
        trial.measureWithRecency();
      }
    }
  }

  static long key(long number) {
    long bits = number * 0x9E3779B97F4A7C15L;
    return (bits ^ bits >>> 31) * 0xBF58476D1CE4E5B9L;
  }

  private void measureWithoutRecency() {
    try (var map = filled(Options.defaults().expectedSize(size))) {
      timeKnownKeys(map, "get without recency", false, getter(map));
    }
  }

  private void measureWithRecency() {
    try (var map = filled(Options.defaults().maximumSize(size))) {
      for (boolean isZipf : new boolean[] {false, true}) {
        timeKnownKeys(map, "get", isZipf, getter(map));
        timeKnownKeys(map, "getOrPut", isZipf, map::getOrPut);
        timeKnownKeys(map, "put", isZipf, (keys, values, unused) -> map.put(keys, values));
      }
      timeEvicting(map);
    }
  }

  private BulkMap<long[], float[]> filled(Options options) {
    var map = BulkMap.create(device, DataType.LONG, rows.type(), options);
    for (long first = 0; first < size; first += batchRows) {
      long from = first;
      map.put(Column.of(keys(row -> from + row)), rows);
    }
    return map;
  }

  private long[] keys(IntToLongFunction numberAt) {
    long[] keys = new long[batchRows];
    Arrays.parallelSetAll(keys, row -> key(numberAt.applyAsLong(row)));
    return keys;
  }

  private static Call getter(BulkMap<long[], float[]> map) {
    return (keys, unused, out) -> map.get(keys, -1, out);
  }

  private Batch knownBatch(boolean isZipf) {
    int[] numbers =
        isZipf
            ? random
                .doubles(batchRows)
                .parallel()
                .mapToInt(share -> (int) Math.pow(size, share) - 1)
                .toArray()
            : random.ints(batchRows, 0, size).toArray();
    int[] answers = Arrays.stream(numbers).map(number -> number % batchRows).toArray();
    return new Batch(
        Column.of(keys(row -> numbers[row])).copyTo(device),
        rows.take(Column.of(answers)),
        answers);
  }

  private void timeKnownKeys(
      BulkMap<long[], float[]> map, String operation, boolean isZipf, Call call) {
    List<Batch> batches = Stream.generate(() -> knownBatch(isZipf)).limit(RUNS).toList();
    Batch first = batches.get(0);
    for (int run = 0; run < WARM_UP_CALLS; run++) {
      time(() -> call.run(first.keys.slice(0, 1), first.values.slice(0, 1), out.slice(0, 1)));
    }
    List<Double> times = new ArrayList<>();
    for (Batch batch : batches) {
      times.add(time(() -> call.run(batch.keys, batch.values, out)));
    }
    long wrong = operation.equals("put") ? 0 : countWrong(batches.get(RUNS - 1).answers);
    for (Batch batch : batches) {
      map.get(batch.keys, -1, out);
      wrong += countWrong(batch.answers);
      batch.keys.close();
      batch.values.close();
    }
    report.accept(
        measurement(operation, Timing.median(times))
            .at("keys", isZipf ? "Zipf" : "uniform")
            .wrong(wrong));
  }

  /** The mean counts here, since some calls look for the keys that the next ones evict. */
  private void timeEvicting(BulkMap<long[], float[]> map) {
    List<Column<long[]>> batches = new ArrayList<>();
    for (int run = 0; run < EVICTING_RUNS; run++) {
      long from = size + (long) run * batchRows;
      batches.add(Column.of(keys(row -> from + row)).copyTo(device));
    }
    double spentMs = 0;
    double slowestMs = 0;
    for (Column<long[]> keys : batches) {
      double ms = time(() -> map.put(keys, rows));
      spentMs += ms;
      slowestMs = Math.max(slowestMs, ms);
    }
    long wrong = Math.abs(map.size() - size);
    for (Column<long[]> keys :
        batches.subList(Math.max(EVICTING_RUNS - size / batchRows, 0), EVICTING_RUNS)) {
      map.get(keys, -1, out);
      wrong += countWrong(IntStream.range(0, batchRows).toArray());
    }
    batches.forEach(Column::close);
    Measurement evicting =
        measurement("put, evicting", new Timing(spentMs / EVICTING_RUNS, EVICTING_RUNS));
    evicting.details.put("slowest_ms", slowestMs);
    evicting.details.put(
        "bytes_per_row_beyond_its_own",
        (double) map.bytes() / size - Long.BYTES - floats * Float.BYTES);
    report.accept(evicting.at("keys", "uniform").wrong(wrong));
  }

  private double time(Runnable call) {
    device.synchronize();
    long start = System.nanoTime();
    call.run();
    device.synchronize();
    return (System.nanoTime() - start) / 1e6;
  }

  /** Of a sample of the output's rows. */
  private long countWrong(int[] answers) {
    int[] sample = random.ints(CHECKED_ROWS, 0, batchRows).toArray();
    try (Column<float[]> taken = out.take(Column.of(sample))) {
      float[] found = taken.toArray();
      return IntStream.range(0, found.length)
          .filter(at -> found[at] != answers[sample[at / floats]])
          .count();
    }
  }

  private Measurement measurement(String operation, Timing timing) {
    return new Measurement(Measurement.OURS, operation, batchRows, timing).at("floats", floats);
  }

  @Override
  public void close() {
    rows.close();
    out.close();
  }
}
