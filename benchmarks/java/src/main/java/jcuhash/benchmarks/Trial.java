package jcuhash.benchmarks;

import java.util.Arrays;

/** A call that is timed by the host's clock, between an untimed set-up and an untimed check. */
abstract class Trial {
  private static final int MOST_RUNS = 101;
  private static final double BUDGET_MS = 50;
  private static final double TOO_LONG_TO_REPEAT_MS = 300;
  private static final long WARM_UP_NANOS = 200_000_000;

  private long wrongAnswers;

  void prepare() {}

  abstract void call();

  /** Returns the last call's number of wrong answers. */
  abstract long check();

  /** Repeats the call until the JIT has had time to compile it. */
  final void warmUp() {
    long start = System.nanoTime();
    while (System.nanoTime() - start < WARM_UP_NANOS) {
      timeOnce();
    }
  }

  final Measurement measure(String operation) {
    double firstMs = timeOnce();
    Timing timing = firstMs > TOO_LONG_TO_REPEAT_MS ? new Timing(firstMs, 1) : timeRepeats();
    return new Measurement(operation, timing, wrongAnswers);
  }

  private Timing timeRepeats() {
    double[] times = new double[MOST_RUNS];
    int runs = 0;
    double spentMs = 0;
    while (runs < 3 || runs % 2 == 0 || (runs < MOST_RUNS && spentMs < BUDGET_MS)) {
      times[runs] = timeOnce();
      spentMs += times[runs++];
    }
    Arrays.sort(times, 0, runs);
    return new Timing(times[runs / 2], runs);
  }

  private double timeOnce() {
    prepare();
    long start = System.nanoTime();
    call();
    long nanos = System.nanoTime() - start;
    wrongAnswers += check();
    return nanos / 1e6;
  }
}
