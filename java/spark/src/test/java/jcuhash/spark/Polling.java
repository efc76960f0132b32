package jcuhash.spark;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits for what happens in other threads and processes. */
final class Polling {
  static final Duration DEADLINE = Duration.ofMinutes(3);
  private static final Duration PAUSE = Duration.ofMillis(100);

  private Polling() {}

  static void until(String awaited, BooleanSupplier done) {
    long start = System.nanoTime();
    while (!done.getAsBoolean()) {
      assertTrue(System.nanoTime() - start < DEADLINE.toNanos(), "waited in vain for " + awaited);
      LockSupport.parkNanos(PAUSE.toNanos());
    }
  }
}
