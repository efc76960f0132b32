package jcuhash.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import jcuhash.Device;

/** The case {@code crossover}: from which batch size the GPU pays, from int[] to int[]. */
public final class Crossover {
  private static final int KEYS = 30_000_000;

  record Result(
      String card,
      String driver,
      String jvm,
      int cores,
      String name,
      int keys,
      List<Race> operations) {}

  /** How a contender builds a map, and its map of all the keys. */
  private record Contender(String name, IntMap.Builder builder, IntMap map) {}

  private Crossover() {}

  /**
   * Exits with 0 only if every answer was right.
   *
   * @param args the driver's release, the report to write, and optionally the number of keys
   * @throws IOException if the report cannot be written
   */
  public static void main(String[] args) throws IOException {
    if (args.length != 2 && args.length != 3) {
      System.err.println("usage: jcuhash.benchmarks.Crossover DRIVER REPORT [KEYS]");
      System.exit(2);
    }
    int keys = args.length == 3 ? Integer.parseInt(args[2]) : KEYS;
    Result result = run(keys, args[0], Path.of(args[1]));
    System.out.printf(
        "crossover from Java %s on %d cores: %d keys%n", result.jvm(), result.cores(), keys);
    result.operations().forEach(race -> race.print(System.out));
    System.exit(result.operations().stream().allMatch(race -> race.wrongAnswers() == 0) ? 0 : 1);
  }

  static Result run(int keys, String driver, Path reportFile) throws IOException {
    Device device = Device.best();
    int cores = Runtime.getRuntime().availableProcessors();
    String jvm = Runtime.version().toString();
    List<Race> races = measure(new Workload(keys), device, cores);
    var result = new Result(device.name(), driver, jvm, cores, "crossover", keys, races);
    Json.write(reportFile, result);
    return result;
  }

  private static List<Race> measure(Workload workload, Device device, int cores) {
    Pairs pairs = Pairs.of(workload);
    var supply = new GetTrial.Supply(Lookup.ofEveryKey(workload));
    IntMap.Builder best = BulkIntMap.on(device);
    IntMap.Builder cpu = BulkIntMap.on(Device.cpu());
    try (IntMap onBest = pairs.build(best);
        IntMap onCpu = pairs.build(cpu)) {
      FastutilMap peer = FastutilMap.build(pairs.keys(), pairs.values());
      List<Contender> contenders =
          List.of(
              new Contender(device.isGpu() ? "GPU" : "no GPU", best, onBest),
              new Contender("CPU, all", cpu, onCpu),
              new Contender("fastutil, 1", FastutilMap::build, peer),
              new Contender(
                  "fastutil, all",
                  ShardedFastutilMap.on(cores),
                  new FastutilMap(peer.map(), cores)));
      IntStream batches = powersOfTen(100).flatMap(rows -> IntStream.of(rows, 3 * rows));
      return List.of(
          race(
              "get",
              upTo(workload.keys(), batches),
              contenders,
              (each, rows) -> new GetTrial(each.map(), supply, rows)),
          race(
              "build",
              upTo(workload.keys(), powersOfTen(1000)),
              contenders,
              (each, rows) -> new BuildTrial(each.builder(), rows)));
    }
  }

  private static Race race(
      String operation,
      List<Integer> sizes,
      List<Contender> contenders,
      BiFunction<Contender, Integer, Trial> trialOf) {
    var lanes = new ArrayList<Race.Lane>();
    for (Contender contender : contenders) {
      trialOf.apply(contender, sizes.get(0)).warmUp();
      List<Measurement> points =
          sizes.stream().map(rows -> trialOf.apply(contender, rows).measure(operation)).toList();
      lanes.add(
          new Race.Lane(
              contender.name(),
              points.stream().map(Measurement::timing).toList(),
              points.stream().mapToLong(Measurement::wrongAnswers).sum()));
    }
    return Race.of(operation, sizes, lanes);
  }

  private static IntStream powersOfTen(int first) {
    return IntStream.iterate(first, rows -> rows <= 100_000_000, rows -> 10 * rows);
  }

  private static List<Integer> upTo(int last, IntStream sizes) {
    return IntStream.concat(sizes.filter(rows -> rows < last), IntStream.of(last)).boxed().toList();
  }
}
