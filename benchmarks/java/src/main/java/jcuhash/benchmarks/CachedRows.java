package jcuhash.benchmarks;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Options;

/**
 * Rows of floats in a full map, with every column on its device. Each run has keys of its own, and its time includes the wait.
 */
final class CachedRows implements AutoCloseable {
  private static final int MOST_BATCH_ROWS = 1 << 20;
  private static final int RUNS = 11;
  private static final int EVICTING_RUNS = 63;
  private static final int CHECKED_ROWS = 1000;

  private final Device device = Device.best();
  private final int floats;
  private final int size;
  private final int batchRows;
  private final Consumer<Measurement> report;
  private final SplittableRandom random = new SplittableRandom(1);

  /** Row {@code r} is {@code r} throughout, and belongs to each key whose number leaves that remainder. */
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
      timeKnownKeys(map, "get without recency", false, (keys, values) -> map.get(keys, -1, out));
    }
  }

  private void measureWithRecency() {
    try (var map = filled(Options.defaults().maximumSize(size))) {
      for (boolean isZipf : new boolean[] {false, true}) {
        timeKnownKeys(map, "get", isZipf, (keys, values) -> map.get(keys, -1, out));
        timeKnownKeys(map, "getOrPut", isZipf, (keys, values) -> map.getOrPut(keys, values, out));
        timeKnownKeys(map, "put", isZipf, map::put);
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

  private void timeKnownKeys(
      BulkMap<long[], float[]> map, String operation, boolean isZipf, BiConsumer<Column<long[]>, Column<float[]>> call) {
    List<Double> times = new ArrayList<>();
    long wrong = 0;
    for (int run = 0; run < RUNS; run++) {
      int[] numbers = isZipf
          ? random.doubles(batchRows).parallel().mapToInt(share -> (int) Math.pow(size, share) - 1).toArray()
          : random.ints(batchRows, 0, size).toArray();
      int[] answers = Arrays.stream(numbers).map(number -> number % batchRows).toArray();
      try (Column<long[]> keys = Column.of(keys(row -> numbers[row])).copyTo(device);
          Column<float[]> values = rows.take(Column.of(answers))) {
        times.add(time(() -> call.accept(keys, values)));
        if (operation.equals("put")) {
          map.get(keys, -1, out);
        }
        wrong += countWrong(answers);
      }
    }
    report.accept(measurement(operation, Timing.median(times)).at("keys", isZipf ? "Zipf" : "uniform").wrong(wrong));
  }

  /** The mean counts here, since some calls look for the keys that the next ones evict. */
  private void timeEvicting(BulkMap<long[], float[]> map) {
    double spentMs = 0;
    double slowestMs = 0;
    long wrong = 0;
    int[] answers = IntStream.range(0, batchRows).toArray();
    for (int run = 0; run < EVICTING_RUNS; run++) {
      long from = size + (long) run * batchRows;
      try (Column<long[]> keys = Column.of(keys(row -> from + row)).copyTo(device)) {
        double ms = time(() -> map.put(keys, rows));
        spentMs += ms;
        slowestMs = Math.max(slowestMs, ms);
        map.get(keys, -1, out);
        wrong += countWrong(answers) + Math.abs(map.size() - size);
      }
    }
    Measurement evicting = measurement("put, evicting", new Timing(spentMs / EVICTING_RUNS, EVICTING_RUNS));
    evicting.details.put("slowest_ms", slowestMs);
    evicting.details.put("bytes_per_row_beyond_its_own", (double) map.bytes() / size - Long.BYTES - floats * Float.BYTES);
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
      return IntStream.range(0, found.length).filter(at -> found[at] != answers[sample[at / floats]]).count();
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
