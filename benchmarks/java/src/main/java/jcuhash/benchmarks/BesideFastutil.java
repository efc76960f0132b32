package jcuhash.benchmarks;

import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import jcuhash.Device;
import jcuhash.benchmarks.IntMap.Builder;
import jcuhash.benchmarks.IntMap.Fastutil;
import jcuhash.benchmarks.IntMap.Ours;

/** Builds and lookups from int[] to int[], by {@code BulkMap} and by fastutil. */
final class BesideFastutil {
  /** How a contender builds a map, and its map of all the keys. */
  private record Contender(String name, Builder builder, IntMap map) {}

  private BesideFastutil() {}

  /** Our CPU back end and fastutil, each on one thread. */
  static void oneThread(Workload workload, Consumer<Measurement> report) {
    threeShots(Measurement.OURS, Ours.on(Device.cpu(1)), workload, report);
    threeShots("fastutil", Fastutil::build, workload, report);
  }

  private static void threeShots(
      String name, Builder builder, Workload workload, Consumer<Measurement> report) {
    // A full-sized call takes up to seconds, so few keys warm the JIT up.
    new Trial.Build(builder, new Workload(100_000)).time(10);
    int keys = workload.keys();
    Trial build = new Trial.Build(builder, workload);
    report.accept(new Measurement(name, "build", keys, build.time(3)).wrong(build.wrongAnswers));
    try (IntMap map = filled(builder, workload)) {
      Trial get = new Trial.Get(map, new Trial.Queries(workload), keys);
      report.accept(new Measurement(name, "get", keys, get.time(3)).wrong(get.wrongAnswers));
    }
  }

  /** Shows from which batch size the GPU pays. */
  static void crossover(Workload workload, Consumer<Measurement> report) {
    int cores = Runtime.getRuntime().availableProcessors();
    var queries = new Trial.Queries(workload);
    Builder best = Ours.on(Device.best());
    Builder cpu = Ours.on(Device.cpu());
    try (IntMap onBest = filled(best, workload);
        IntMap onCpu = filled(cpu, workload)) {
      var peer = (Fastutil) filled(Fastutil::build, workload);
      List<Contender> contenders =
          List.of(
              new Contender(Measurement.OURS, best, onBest),
              new Contender("JCuHash on the CPU", cpu, onCpu),
              new Contender("fastutil, 1 thread", Fastutil::build, peer),
              new Contender(
                  "fastutil, all threads",
                  IntMap.Sharded.on(cores),
                  new Fastutil(peer.map(), cores)));
      int[] batches =
          upTo(workload.keys(), powersOfTen(100).flatMap(rows -> IntStream.of(rows, 3 * rows)));
      race(
          "get",
          batches,
          contenders,
          (each, rows) -> new Trial.Get(each.map(), queries, rows),
          report);
      int[] sizes = upTo(workload.keys(), powersOfTen(1000));
      race(
          "build",
          sizes,
          contenders,
          (each, rows) -> new Trial.Build(each.builder(), new Workload(rows)),
          report);
    }
  }

  private static void race(
      String operation,
      int[] sizes,
      List<Contender> contenders,
      BiFunction<Contender, Integer, Trial> trialOf,
      Consumer<Measurement> report) {
    for (Contender contender : contenders) {
      trialOf.apply(contender, sizes[0]).warmUp();
      for (int rows : sizes) {
        Trial trial = trialOf.apply(contender, rows);
        Timing timing = trial.timeWithinBudget();
        report.accept(
            new Measurement(contender.name(), operation, rows, timing).wrong(trial.wrongAnswers));
      }
    }
  }

  private static IntMap filled(Builder builder, Workload workload) {
    return builder.build(workload.tabulate(workload::key), workload.tabulate(row -> row));
  }

  private static IntStream powersOfTen(int first) {
    return IntStream.iterate(first, rows -> rows <= 100_000_000, rows -> 10 * rows);
  }

  private static int[] upTo(int last, IntStream sizes) {
    return IntStream.concat(sizes.filter(rows -> rows < last), IntStream.of(last)).toArray();
  }
}
