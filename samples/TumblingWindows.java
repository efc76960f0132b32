import static jcuhash.Aggregate.count;
import static jcuhash.Aggregate.sum;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;

/**
 * Totals a stream of payments by minute and shop. A minute is given out once no late payment can
 * come. Halfway the job stops, and a new one goes on from the last checkpoint.
 */
public final class TumblingWindows {
  private static final int BATCHES = 100;
  private static final int BATCHES_PER_MINUTE = 4;
  private static final int BATCHES_PER_CHECKPOINT = 10;
  private static final int BATCH_ROWS = 2000;

  /** Stands for a store that overwrites a row which comes again, as some do after a restart. */
  private static final Map<List<Long>, Long> TOTALS = new HashMap<>();

  private TumblingWindows() {}

  public static void main(String[] args) throws IOException {
    Device device = Device.best();
    System.out.println("Device: " + device.name());
    Path checkpoint = Files.createTempDirectory("windows").resolve("checkpoint");
    runUntil(55, device, checkpoint);
    runUntil(BATCHES, device, checkpoint);
    Files.delete(checkpoint);
    Files.delete(checkpoint.getParent());
    System.out.println(TOTALS.size() + " totals by minute and shop, across one restart");

    check();
    System.out.println("PASSED");
  }

  private static void runUntil(int lastBatch, Device device, Path checkpoint) throws IOException {
    if (!Files.exists(checkpoint)) {
      List<String> keys = List.of("minute", "shop");
      try (GroupBy open = GroupBy.create(device, batch(0).type(), keys, sum("cents"), count())) {
        save(open, 0, checkpoint);
      }
    }
    try (var in = new DataInputStream(Files.newInputStream(checkpoint))) {
      int firstBatch = in.readInt();
      try (GroupBy open = GroupBy.readFrom(device, in)) {
        for (int next = firstBatch + 1; next <= lastBatch; next++) {
          open.add(batch(next - 1));
          // A payment is at most a minute late.
          giveOut(open, next == BATCHES ? Long.MAX_VALUE : next / BATCHES_PER_MINUTE - 1);
          if (next % BATCHES_PER_CHECKPOINT == 0) {
            save(open, next, checkpoint);
          }
        }
      }
    }
  }

  private static void giveOut(GroupBy open, long firstOpenMinute) {
    try (Frame closed = open.drain("minute", firstOpenMinute)) {
      long[] minutes = closed.column("minute", DataType.LONG).toArray();
      long[] shops = closed.column("shop", DataType.LONG).toArray();
      long[] cents = closed.column("sum(cents)", DataType.LONG).toArray();
      for (int row = 0; row < cents.length; row++) {
        TOTALS.put(List.of(minutes[row], shops[row]), cents[row]);
      }
    }
  }

  /**
   * The place in the stream and the open windows go into one file, which replaces the last at once.
   */
  private static void save(GroupBy open, int nextBatch, Path checkpoint) throws IOException {
    Path unfinished = checkpoint.resolveSibling("unfinished");
    try (var out = new DataOutputStream(Files.newOutputStream(unfinished))) {
      out.writeInt(nextBatch);
      open.writeTo(out);
    }
    Files.move(unfinished, checkpoint, StandardCopyOption.ATOMIC_MOVE);
  }

  /** Stands for a log that can be read again from any batch on. */
  private static Frame batch(int number) {
    Random random = new Random(number);
    long minute = number / BATCHES_PER_MINUTE;
    return Frame.of("minute", Column.of(random.longs(BATCH_ROWS, minute - 1, minute + 1).toArray()))
        .with("shop", Column.of(random.longs(BATCH_ROWS, 0, 50).toArray()))
        .with("cents", Column.of(random.longs(BATCH_ROWS, 1, 10_000).toArray()));
  }

  private static void check() {
    Map<List<Long>, Long> right = new HashMap<>();
    for (int number = 0; number < BATCHES; number++) {
      Frame batch = batch(number);
      long[] minutes = batch.column("minute", DataType.LONG).toArray();
      long[] shops = batch.column("shop", DataType.LONG).toArray();
      long[] cents = batch.column("cents", DataType.LONG).toArray();
      for (int row = 0; row < BATCH_ROWS; row++) {
        right.merge(List.of(minutes[row], shops[row]), cents[row], Long::sum);
      }
    }
    if (!right.equals(TOTALS)) {
      throw new AssertionError("the totals differ from those of a HashMap");
    }
  }
}
