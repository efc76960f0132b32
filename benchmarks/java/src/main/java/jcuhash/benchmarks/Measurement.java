package jcuhash.benchmarks;

/** One operation from Java. If the C benchmark has it too, it has the same name. */
record Measurement(String operation, Timing timing, long wrongAnswers) {}
