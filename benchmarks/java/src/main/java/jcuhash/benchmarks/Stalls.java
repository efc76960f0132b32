package jcuhash.benchmarks;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import jcuhash.BulkSet;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Options;

/**
 * A set that keeps its size while small batches of keys come and leave: its slowest step beside its
 * median.
 */
final class Stalls {
  private static final int BATCH_ROWS = 1000;
  private static final int FILLING_ROWS = 100 * BATCH_ROWS;

  private Stalls() {}

  static void measure(Device cpu, Workload workload, Consumer<Measurement> report) {
    Function<LongStream, long[]> longs = numbers -> numbers.map(CachedRows::key).toArray();
    Function<LongStream, String[]> strings =
        numbers -> numbers.mapToObj(n -> "customer-" + (10_000_000 + n)).toArray(String[]::new);
    int size = workload.keys() / BATCH_ROWS * BATCH_ROWS;
    for (Device device : Device.best().isGpu() ? List.of(Device.best(), cpu) : List.of(cpu)) {
      for (boolean evicts : new boolean[] {false, true}) {
        report.accept(turnOver(device, DataType.LONG, longs, size, evicts));
        report.accept(turnOver(device, DataType.STRING, strings, size, evicts));
      }
    }
  }

  /**
   * Replaces every key once, and a quarter of them twice. A step removes the oldest batch, unless
   * the set evicts, and adds one.
   */
  private static <K> Measurement turnOver(
      Device device, DataType<K> type, Function<LongStream, K> keysOf, int size, boolean evicts) {
    Options options = evicts ? Options.defaults().maximumSize(size) : Options.defaults();
    try (var set = BulkSet.create(device, type, options)) {
      for (int first = 0; first < size; first += FILLING_ROWS) {
        set.add(keysOf.apply(LongStream.range(first, Math.min(first + FILLING_ROWS, size))));
      }
      double[] ms = new double[size / BATCH_ROWS * 5 / 4];
      long wrong = 0;
      for (int step = 0; step < ms.length; step++) {
        long first = (long) step * BATCH_ROWS;
        K oldest = keysOf.apply(LongStream.range(first, first + BATCH_ROWS));
        K newest = keysOf.apply(LongStream.range(size + first, size + first + BATCH_ROWS));
        long start = System.nanoTime();
        long removed = evicts ? BATCH_ROWS : set.remove(oldest);
        long added = set.add(newest).added();
        ms[step] = (System.nanoTime() - start) / 1e6;
        wrong += 2 * BATCH_ROWS - removed - added + Math.abs(set.size() - size);
      }
      int slowestStep =
          IntStream.range(0, ms.length).reduce((a, b) -> ms[b] > ms[a] ? b : a).orElseThrow();
      Arrays.sort(ms);
      var median = new Timing(ms[ms.length / 2], ms.length);
      var measurement =
          new Measurement(
              Measurement.OURS, evicts ? "add, evicting" : "remove and add", BATCH_ROWS, median);
      measurement.details.put("slowest_ms", ms[ms.length - 1]);
      measurement.details.put("slowest_step", slowestStep);
      measurement.details.put(
          "steps_above_20_medians",
          Arrays.stream(ms).filter(each -> each > 20 * median.ms()).count());
      return measurement
          .at("type", type.toString())
          .at("device", device.isGpu() ? "GPU" : "CPU")
          .wrong(wrong);
    }
  }
}
