package jcuhash.benchmarks;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How far one size has come. It is kept in a file, from which a failed driver's successor goes on.
 */
final class Progress {
  final int rows;
  int finishedCases;
  final List<Measurement> finished = new ArrayList<>();

  /** Causes, by the names that {@link #running} had. */
  final Map<String, String> failures = new HashMap<>();

  @Nullable Cluster cluster;

  /** The operation and the contender that a failure now would be due to. */
  @Nullable String running;

  Progress(int rows) {
    this.rows = rows;
  }
}
