package jcuhash.benchmarks;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Threads that each take the next batch, until none is left. */
final class Readers implements AutoCloseable {
  final int threads;
  private final ExecutorService pool;

  Readers(int threads) {
    this.threads = threads;
    this.pool = Executors.newFixedThreadPool(threads);
  }

  <T> void read(List<T> batches, Consumer<T> use) {
    var next = new AtomicInteger();
    Runnable reader =
        () -> {
          for (int at = next.getAndIncrement(); at < batches.size(); at = next.getAndIncrement()) {
            use.accept(batches.get(at));
          }
        };
    Stream.generate(() -> CompletableFuture.runAsync(reader, pool))
        .limit(threads)
        .toList()
        .forEach(CompletableFuture::join);
  }

  @Override
  public void close() {
    pool.shutdown();
  }
}
