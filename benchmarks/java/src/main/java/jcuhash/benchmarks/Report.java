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

    static Operation of(Measurement measurement, Baseline fromC) {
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
    out.printf("%s from Java %s%n", name, jvm);
    out.printf("%-20s %7s %6s %8s %6s%n", "", "ms", "G/s", "time / C", "wrong");
    for (Operation row : operations) {
      out.printf(
          " %-19s %7.3f %6.1f %8.3f %6d%n",
          row.operation(),
          row.medianMs(),
          row.gigaRowsPerSecond(),
          row.timeOverC(),
          row.wrongAnswers());
    }
  }
}
