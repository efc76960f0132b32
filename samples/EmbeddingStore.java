import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Merge;
import jcuhash.Options;

/**
 * A bounded store of a row of floats for each item. A trainer writes checkpoints, and a server
 * takes each one over while it goes on answering.
 */
public final class EmbeddingStore {
  private static final int FLOATS = 16;
  private static final DataType<float[]> ROW = DataType.vector(DataType.FLOAT, FLOATS);
  private static final Options BOUNDED = Options.defaults().maximumSize(20_000);
  private static final int BATCH_ROWS = 4096;
  private static final int CHECKPOINTS = 5;
  private static final int STEPS_PER_CHECKPOINT = 8;

  /** Every step trains this item, so it is never evicted. */
  private static final long BEST_SELLER = -1;

  private EmbeddingStore() {}

  /** Lookups share the map. The lock only keeps one from being closed while they use it. */
  private static final class Server implements AutoCloseable {
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private BulkMap<long[], float[]> rows;

    Server(Device device) {
      rows = BulkMap.create(device, DataType.LONG, ROW, BOUNDED);
    }

    /** An unknown item gets zeros. */
    float[] rowsOf(long... items) {
      lock.readLock().lock();
      try {
        return rows.get(items, 0);
      } finally {
        lock.readLock().unlock();
      }
    }

    /** The slow part, reading, holds up no lookup. */
    void restore(Path checkpoint) throws IOException {
      BulkMap<long[], float[]> restored;
      try (InputStream in = Files.newInputStream(checkpoint)) {
        restored = BulkMap.readFrom(rows.device(), DataType.LONG, ROW, in, BOUNDED);
      }
      lock.writeLock().lock();
      try {
        rows.close();
        rows = restored;
      } finally {
        lock.writeLock().unlock();
      }
    }

    @Override
    public void close() {
      rows.close();
    }
  }

  public static void main(String[] args) throws IOException {
    Device device = Device.best();
    System.out.println("Device: " + device.name());
    Path checkpoint = Files.createTempFile("embeddings", ".bin");
    Random random = new Random(1);
    try (var trained = BulkMap.create(device, DataType.LONG, ROW, BOUNDED);
        var server = new Server(device)) {
      var isTraining = new AtomicBoolean(true);
      var client = CompletableFuture.runAsync(() -> ask(server, isTraining));
      for (int step = 1; step <= CHECKPOINTS * STEPS_PER_CHECKPOINT; step++) {
        train(trained, random);
        if (step % STEPS_PER_CHECKPOINT == 0) {
          try (OutputStream out = Files.newOutputStream(checkpoint)) {
            trained.writeTo(out);
          }
          server.restore(checkpoint);
        }
      }
      isTraining.set(false);
      client.join();
      System.out.println(
          trained.size()
              + " rows of "
              + FLOATS
              + " floats, restored "
              + CHECKPOINTS
              + " times while serving");
      check(
          server.rowsOf(BEST_SELLER)[0] == CHECKPOINTS * STEPS_PER_CHECKPOINT,
          "the server lacks the last checkpoint");
    }
    Files.delete(checkpoint);
    System.out.println("PASSED");
  }

  /** A new item starts from zeros, and takes the place of the one that was used longest ago. */
  private static void train(BulkMap<long[], float[]> rows, Random random) {
    long[] items = random.longs(BATCH_ROWS, 0, 100_000).toArray();
    items[0] = BEST_SELLER;
    float[] current = new float[BATCH_ROWS * FLOATS];
    Column<float[]> initial = Column.of(new float[current.length]).asVectors(FLOATS);
    rows.getOrPut(Column.of(items), initial, Column.of(current).asVectors(FLOATS));
    float[] gradients = new float[current.length];
    for (int at = 0; at < gradients.length; at++) {
      // Stands for a model, which pulls each number towards 1,000 by at most 1 a step.
      gradients[at] = Math.min(1, 1000 - current[at]);
    }
    rows.merge(items, gradients, Merge.SUM);
  }

  private static void ask(Server server, AtomicBoolean isTraining) {
    for (float last = 0; isTraining.get(); ) {
      float steps = server.rowsOf(BEST_SELLER)[0];
      check(
          steps >= last && steps % STEPS_PER_CHECKPOINT == 0,
          "an answer came from no whole checkpoint");
      last = steps;
    }
  }

  private static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }
}
