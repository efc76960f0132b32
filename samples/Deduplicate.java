import java.util.Arrays;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import jcuhash.BulkSet;
import jcuhash.DataType;
import jcuhash.Device;

/** Passes on each id of a stream once, in order, although the stream repeats them. */
public final class Deduplicate {
  private static final int BATCHES = 10;
  private static final int BATCH_ROWS = 100_000;
  private static final int POSSIBLE_IDS = 400_000;

  private Deduplicate() {}

  public static void main(String[] args) {
    Random source = new Random(2);
    Set<Long> reference = new HashSet<>();

    Device device = Device.best();
    System.out.println("Device: " + device.name());
    try (var seen = BulkSet.create(device, DataType.LONG)) {
      boolean[] isNew = new boolean[BATCH_ROWS];
      for (int batch = 0; batch < BATCHES; batch++) {
        long[] ids = source.longs(BATCH_ROWS, 0, POSSIBLE_IDS).toArray();
        seen.add(ids, isNew);
        long[] fresh =
            IntStream.range(0, BATCH_ROWS)
                .filter(row -> isNew[row])
                .mapToLong(row -> ids[row])
                .toArray();

        if (!Arrays.equals(fresh, Arrays.stream(ids).filter(reference::add).toArray())) {
          throw new AssertionError("batch " + batch + " differs from a HashSet's");
        }
      }
      System.out.println(seen.size() + " of " + BATCHES * BATCH_ROWS + " ids were new");
    }
    System.out.println("PASSED");
  }
}
