package jcuhash.benchmarks;

import java.util.List;

/** The parts of the C benchmark's report on a case that the Java benchmark needs. */
record Baseline(
    String driver, String name, int keys, float slotsPerKey, List<Operation> operations) {
  record Operation(String operation, Timing ours) {}

  double medianMs(String operation) {
    return operations.stream()
        .filter(candidate -> candidate.operation().equals(operation))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException(name + " has no operation " + operation))
        .ours()
        .medianMs();
  }
}
