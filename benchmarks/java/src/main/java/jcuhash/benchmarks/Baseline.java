package jcuhash.benchmarks;

import java.util.List;

/** The parts of the C benchmark's JSON report that the Java benchmark repeats or compares with. */
record Baseline(String driver, List<Case> cases) {
  record Case(String name, int keys, float slotsPerKey, List<Operation> operations) {
    double medianMs(String operation) {
      return operations.stream()
          .filter(candidate -> candidate.operation().equals(operation))
          .findFirst()
          .orElseThrow(() -> new IllegalArgumentException(name + " has no operation " + operation))
          .ours()
          .medianMs();
    }
  }

  record Operation(String operation, Timing ours) {}

  Case caseNamed(String name) {
    return cases.stream()
        .filter(candidate -> candidate.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("The C report has no case " + name));
  }
}
