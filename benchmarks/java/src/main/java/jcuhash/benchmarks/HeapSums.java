package jcuhash.benchmarks;

import it.unimi.dsi.fastutil.ints.Int2DoubleOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2LongOpenHashMap;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import jcuhash.BulkMap;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Merge;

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

  /** A filled map's size, its value for each group (0 if it has none), and how to close it. */
  private record Totals(long size, Supplier<double[]> byGroup, Runnable close) {}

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
    Trial trial =
        new Trial() {
          @Override
          double timeOnce() {
            long start = System.nanoTime();
            Totals totals = sum.get();
            double ms = (System.nanoTime() - start) / 1e6;
            wrongAnswers += countWrong(totals);
            totals.close().run();
            return ms;
          }
        };
    trial.warmUp();
    return new Measurement(contender, operation, keys.length, trial.time(RUNS))
        .at("groups", keyByGroup.length)
        .wrong(trial.wrongAnswers);
  }

  private long countWrong(Totals totals) {
    double[] found = totals.byGroup().get();
    long size = Arrays.stream(totalByGroup).filter(total -> total != 0).count();
    return Math.abs(totals.size() - size)
        + IntStream.range(0, found.length).filter(at -> found[at] != totalByGroup[at]).count();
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
