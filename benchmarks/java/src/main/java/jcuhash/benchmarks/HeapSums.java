package jcuhash.benchmarks;

import it.unimi.dsi.fastutil.ints.Int2DoubleOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2LongOpenHashMap;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import jcuhash.BulkMap;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Merge;
import jcuhash.benchmarks.Fill.Totals;

/** Sums heap arrays by key into a growing map on one thread: {@code merge} beside {@code addTo}. */
final class HeapSums {
  private static final int[] GROUPS = {100, 10_000, 100_000, 2_000_000};
  private static final int RUNS = 5;

  private final Device device = Device.cpu(1);
  private final int[] keys;
  // The same whole amounts in both types, so that the sums are exact in any order.
  private final long[] longs;
  private final double[] doubles;
  private final int[] keyByGroup;
  private final double[] totalByGroup;

  private HeapSums(int rows, int groups) {
    var random = new SplittableRandom(1);
    var distinct = new Workload(groups);
    keyByGroup = distinct.tabulate(distinct::key);
    totalByGroup = new double[groups];
    keys = new int[rows];
    longs = random.longs(rows, 1, 101).toArray();
    doubles = Arrays.stream(longs).asDoubleStream().toArray();
    for (int row = 0; row < rows; row++) {
      int group = random.nextInt(groups);
      keys[row] = keyByGroup[group];
      totalByGroup[group] += doubles[row];
    }
  }

  static void measure(Workload workload, Consumer<Measurement> report) {
    for (int groups : GROUPS) {
      var sums = new HeapSums(workload.keys(), groups);
      report.accept(sums.time(Measurement.OURS, "sum of longs", sums::mergeLongs));
      report.accept(sums.time("fastutil", "sum of longs", sums::addLongs));
      report.accept(sums.time(Measurement.OURS, "sum of doubles", sums::mergeDoubles));
      report.accept(sums.time("fastutil", "sum of doubles", sums::addDoubles));
    }
  }

  private Measurement time(String contender, String operation, Supplier<Totals> sum) {
    return new Fill(sum, totalByGroup).measure(contender, operation, keys.length, RUNS);
  }

  private Totals mergeLongs() {
    var map = BulkMap.create(device, DataType.INT, DataType.LONG);
    map.merge(keys, longs, Merge.SUM);
    return new Totals(
        map.size(),
        () -> Arrays.stream(map.get(keyByGroup, 0)).asDoubleStream().toArray(),
        map::close);
  }

  private Totals mergeDoubles() {
    var map = BulkMap.create(device, DataType.INT, DataType.DOUBLE);
    map.merge(keys, doubles, Merge.SUM);
    return new Totals(map.size(), () -> map.get(keyByGroup, 0), map::close);
  }

  private Totals addLongs() {
    var map = new Int2LongOpenHashMap();
    for (int row = 0; row < keys.length; row++) {
      map.addTo(keys[row], longs[row]);
    }
    return new Totals(
        map.size(), () -> Arrays.stream(keyByGroup).mapToDouble(map::get).toArray(), () -> {});
  }

  private Totals addDoubles() {
    var map = new Int2DoubleOpenHashMap();
    for (int row = 0; row < keys.length; row++) {
      map.addTo(keys[row], doubles[row]);
    }
    return new Totals(
        map.size(), () -> Arrays.stream(keyByGroup).mapToDouble(map::get).toArray(), () -> {});
  }
}
