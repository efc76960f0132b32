package jcuhash.benchmarks;

import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import jcuhash.Device;

/** Runs a scenario for {@code jcuhash-bench}, which collects the printed measurements. */
public final class Main {
  private static final int CPU_THREADS = Math.min(16, Runtime.getRuntime().availableProcessors());

  static final Map<String, BiConsumer<Workload, Consumer<Measurement>>> SCENARIOS =
      Map.ofEntries(
          scenario("jcudpp", BuildAndFind::measure),
          scenario("arrays", HeapArrays::measure),
          scenario("fastutil", BesideFastutil::oneThread),
          scenario("fastutil-sums", HeapSums::measure),
          scenario("fastutil-words", HeapWords::measure),
          scenario(
              "operators",
              (workload, report) -> Questions.measure(Device.best(), workload.keys(), report)),
          scenario(
              "cpu-operators",
              (workload, report) -> Questions.measure(cpu(), workload.keys(), report)),
          scenario("tpch", (workload, report) -> Tpch.measure(cpu(), workload.keys(), report)),
          scenario(
              "tpch-batches",
              (workload, report) ->
                  Tpch.measureInBatches(cpu(), CPU_THREADS, workload.keys(), report)),
          scenario(
              "dictionary", (workload, report) -> DictionaryKeys.measure(cpu(), workload, report)),
          scenario("calls", (workload, report) -> Calls.measure(cpu(), workload, report)),
          scenario("cached-rows", CachedRows::measure),
          scenario("fastutil-cache", HeapCache::measure),
          scenario("stalls", (workload, report) -> Stalls.measure(cpu(), workload, report)),
          scenario("crossover", BesideFastutil::crossover));

  private Main() {}

  private static Map.Entry<String, BiConsumer<Workload, Consumer<Measurement>>> scenario(
      String name, BiConsumer<Workload, Consumer<Measurement>> measure) {
    return Map.entry(name, measure);
  }

  private static Device cpu() {
    return Device.cpu(CPU_THREADS);
  }

  /**
   * Prints a line of JSON for each measurement.
   *
   * @param args a scenario, and its number of keys
   */
  public static void main(String[] args) {
    if (args.length < 2 || !SCENARIOS.containsKey(args[0])) {
      System.err.println("usage: Main SCENARIO KEYS, with a SCENARIO of " + SCENARIOS.keySet());
      System.exit(2);
    }
    Consumer<Measurement> print =
        measurement -> {
          measurement.details.put("jvm", Runtime.version().toString());
          System.out.println(Json.of(measurement));
        };
    SCENARIOS.get(args[0]).accept(new Workload(Integer.parseInt(args[1])), print);
  }
}
