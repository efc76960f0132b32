package jcuhash.tests;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Runs tasks at the same time. */
final class Threads {
  private Threads() {}

  /** Starts each task on a new thread, all together, and fails if any of them does. */
  static void race(List<Runnable> tasks) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(tasks.size());
    CyclicBarrier start = new CyclicBarrier(tasks.size());
    List<Callable<Boolean>> calls = new ArrayList<>();
    for (Runnable task : tasks) {
      calls.add(
          () -> {
            start.await();
            task.run();
            return true;
          });
    }
    try {
      for (Future<Boolean> call : threads.invokeAll(calls)) {
        call.get();
      }
    } finally {
      threads.shutdown();
    }
  }

  static void runElsewhere(Runnable task) throws Exception {
    race(List.of(task));
  }
}
