package jcuhash.benchmarks;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One operation of one contender, with the fields of the result format. */
final class Measurement {
  static final String OURS = "JCuHash";

  final String operation;
  final Map<String, Object> at = new TreeMap<>();
  final long rows;
  final String contender;
  final double ms;
  final int runs;
  final double gigaRowsPerSecond;
  long wrongAnswers;
  final Map<String, Object> details = new TreeMap<>();
  @Nullable String failure;

  Measurement(String contender, String operation, long rows, Timing timing) {
    this.contender = contender;
    this.operation = operation;
    this.rows = rows;
    ms = timing.ms();
    runs = timing.runs();
    gigaRowsPerSecond = ms > 0 ? rows / ms / 1e6 : 0;
  }

  Measurement at(String parameter, Object value) {
    at.put(parameter, value);
    return this;
  }

  Measurement wrong(long answers) {
    wrongAnswers = answers;
    return this;
  }
}
