package jcuhash.benchmarks;

import java.io.PrintStream;
import java.util.List;

/** One case from Java, beside the same case from C. */
record Report(
    String card,
    String driver,
    String jvm,
    String name,
    int keys,
    float slotsPerKey,
    List<Operation> operations) {

  /** One operation; {@code timeOverC} is Java's time divided by C's. */
  record Operation(
      String operation,
      double medianMs,
      int runs,
      double gigaRowsPerSecond,
      double timeOverC,
      long wrongAnswers) {

    static Operation of(Measurement measurement, Baseline.Case fromC) {
      double medianMs = measurement.timing().medianMs();
      return new Operation(
          measurement.operation(),
          medianMs,
          measurement.timing().runs(),
          fromC.keys() / medianMs / 1e6,
          medianMs / fromC.medianMs(measurement.operation()),
          measurement.wrongAnswers());
    }
  }

  long wrongAnswers() {
    return operations.stream().mapToLong(Operation::wrongAnswers).sum();
  }

  void print(PrintStream out) {
    out.printf("From Java %s on %s%n", jvm, card);
    out.printf(
        "%-12s %-9s %9s %7s %9s %7s%n", "case", "operation", "ms", "G/s", "time / C", "wrong");
    for (Operation row : operations) {
      out.printf(
          "%-12s %-9s %9.3f %7.1f %9.3f %7d%n",
          name,
          row.operation(),
          row.medianMs(),
          row.gigaRowsPerSecond(),
          row.timeOverC(),
          row.wrongAnswers());
    }
  }
}
