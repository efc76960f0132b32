package jcuhash.benchmarks;

import java.io.PrintStream;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every case on Spark, at every size. */
record SparkReport(String name, Cluster cluster, List<Operation> operations) {
  /** One case at one size. */
  record Operation(String operation, int rows, int keys, Outcome ours, List<Outcome> peers) {
    List<Outcome> outcomes() {
      return Stream.concat(Stream.of(ours), peers.stream()).toList();
    }
  }

  /** A contender's figures, or else its failure. {@code wrongAnswers} counts runs. */
  record Outcome(
      String contender,
      @Nullable Double medianMs,
      List<Double> runsMs,
      @Nullable LiveHeap driverHeap,
      int wrongAnswers,
      @Nullable String failure) {

    static Outcome of(String contender, List<Double> runsMs, LiveHeap heap, int wrongAnswers) {
      double median = runsMs.stream().sorted().toList().get(runsMs.size() / 2);
      return new Outcome(contender, median, runsMs, heap, wrongAnswers, null);
    }

    static Outcome failed(String contender, String failure) {
      return new Outcome(contender, null, List.of(), null, 0, failure);
    }
  }

  /** A peer may fail, but nobody may be wrong. */
  boolean passed() {
    return operations.stream()
        .allMatch(
            each ->
                each.ours().failure() == null
                    && each.outcomes().stream().allMatch(one -> one.wrongAnswers() == 0));
  }

  void print(PrintStream out) {
    out.printf(
        "Spark %s, executors on %s, driver's heap %.0f MB%n",
        cluster.spark(), cluster.backEnd(), cluster.driverHeapBytes() / 1e6);
    out.printf(
        "%-16s %8s %8s %10s %8s %6s%n", "", "seconds", "speedup", "MB before", "peak MB", "wrong");
    for (Operation each : operations) {
      out.printf("%s: %,d rows, %,d keys%n", each.operation(), each.rows(), each.keys());
      each.outcomes().forEach(one -> out.printf(" %-15s %s%n", one.contender(), cells(one, each)));
    }
  }

  private static String cells(Outcome one, Operation operation) {
    if (one.failure() != null) {
      return "failed: " + one.failure();
    }
    Double oursMs = operation.ours().medianMs();
    boolean compared = oursMs != null && !one.equals(operation.ours());
    return "%8.2f %8s %10.0f %8.0f %6d"
        .formatted(
            one.medianMs() / 1e3,
            compared ? "%.2f".formatted(one.medianMs() / oursMs) : "",
            one.driverHeap().beforeBytes() / 1e6,
            one.driverHeap().peakBytes() / 1e6,
            one.wrongAnswers());
  }
}
