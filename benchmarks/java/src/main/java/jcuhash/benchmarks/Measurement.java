package jcuhash.benchmarks;

/** One operation from Java, under the name that the C benchmark gives it. */
record Measurement(String operation, Timing timing, long wrongAnswers) {}
