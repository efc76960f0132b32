package jcuhash.benchmarks;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * What the heap holds without its garbage, before a call and at most during it.
 *
 * <p>Only a full collection tells. Live objects are at most the used heap, so one is forced
 * whenever that exceeds the peak so far by a step. The true peak is then at most about a step
 * higher.
 */
record LiveHeap(long beforeBytes, long peakBytes) {
  private static final long LEAST_STEP_BYTES = 16_000_000;

  /** The step grows with the peak, since a collection's time does. */
  private static final int STEPS_PER_PEAK = 4;

  private static final long POLL_NANOS = 2_000_000;

  /** Time for Spark's cleaner to drop the broadcasts that a collection has found unused. */
  private static final long CLEANER_NANOS = 300_000_000;

  /** Runs {@code call}, which the collections slow. */
  static LiveHeap during(Runnable call) {
    collect();
    LockSupport.parkNanos(CLEANER_NANOS);
    long before = collect();
    long peak = before;
    CompletableFuture<Void> running = CompletableFuture.runAsync(call);
    Runtime heap = Runtime.getRuntime();
    while (!running.isDone()) {
      long step = Math.max(LEAST_STEP_BYTES, peak / STEPS_PER_PEAK);
      if (heap.totalMemory() - heap.freeMemory() > peak + step) {
        peak = Math.max(peak, collect());
      }
      LockSupport.parkNanos(POLL_NANOS);
    }
    running.join();
    return new LiveHeap(before, Math.max(peak, collect()));
  }

  /** The bytes that a full collection leaves, without what other threads have allocated since. */
  private static long collect() {
    System.gc();
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getType() == MemoryType.HEAP)
        .map(MemoryPoolMXBean::getCollectionUsage)
        .mapToLong(MemoryUsage::getUsed)
        .sum();
  }
}
