package jcuhash.benchmarks;

import java.util.ArrayList;
import java.util.List;
import jcuda.runtime.JCuda;
import jcuda.runtime.cudaEvent_t;

/** The median time of some calls. */
record Timing(double ms, int runs) {
  private static final int MOST_RUNS = 11;
  private static final double BUDGET_MS = 500;

  static Timing median(List<Double> times) {
    return new Timing(times.stream().sorted().toList().get(times.size() / 2), times.size());
  }

  /** Times a call that is warmed up, between two events on the legacy default stream. */
  static Timing byEvents(Runnable call) {
    var start = new cudaEvent_t();
    var stop = new cudaEvent_t();
    JCuda.cudaEventCreate(start);
    JCuda.cudaEventCreate(stop);
    var times = new ArrayList<Double>();
    float[] elapsed = new float[1];
    for (double spentMs = 0; times.size() < MOST_RUNS && spentMs < BUDGET_MS; ) {
      JCuda.cudaEventRecord(start, null);
      call.run();
      JCuda.cudaEventRecord(stop, null);
      JCuda.cudaEventSynchronize(stop);
      JCuda.cudaEventElapsedTime(elapsed, start, stop);
      times.add((double) elapsed[0]);
      spentMs += elapsed[0];
    }
    JCuda.cudaEventDestroy(start);
    JCuda.cudaEventDestroy(stop);
    return median(times);
  }
}
