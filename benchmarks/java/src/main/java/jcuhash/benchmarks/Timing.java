package jcuhash.benchmarks;

import java.util.Arrays;
import jcuda.runtime.JCuda;
import jcuda.runtime.cudaEvent_t;

/** How long a call takes. */
record Timing(double medianMs, int runs) {
  private static final int MOST_RUNS = 11;
  private static final double BUDGET_MS = 500;

  /**
   * Times a call as the C benchmark does, between two events on the legacy default stream. The
   * caller has warmed it up.
   */
  static Timing of(Runnable call) {
    var start = new cudaEvent_t();
    var stop = new cudaEvent_t();
    JCuda.cudaEventCreate(start);
    JCuda.cudaEventCreate(stop);
    try {
      float[] times = new float[MOST_RUNS];
      float[] elapsed = new float[1];
      int runs = 0;
      for (double spentMs = 0; runs < MOST_RUNS && spentMs < BUDGET_MS; spentMs += elapsed[0]) {
        JCuda.cudaEventRecord(start, null);
        call.run();
        JCuda.cudaEventRecord(stop, null);
        JCuda.cudaEventSynchronize(stop);
        JCuda.cudaEventElapsedTime(elapsed, start, stop);
        times[runs++] = elapsed[0];
      }
      Arrays.sort(times, 0, runs);
      return new Timing(times[runs / 2], runs);
    } finally {
      JCuda.cudaEventDestroy(start);
      JCuda.cudaEventDestroy(stop);
    }
  }
}
