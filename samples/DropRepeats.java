import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import jcuhash.BulkSet;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Options;
import jcuhash.Recency;

/**
 * Drops each event of an endless stream that was already seen in the last ten seconds. Memory
 * follows the window, not the stream.
 */
public final class DropRepeats {
  private static final int WINDOW_SECONDS = 10;
  private static final int SECONDS = 100;
  private static final int EVENTS_PER_SECOND = 5000;

  private DropRepeats() {}

  public static void main(String[] args) {
    Device device = Device.best();
    System.out.println("Device: " + device.name());
    Random random = new Random(1);
    Map<String, Integer> lastSeen = new HashMap<>();
    long passed = 0;
    try (var seen =
        BulkSet.create(device, DataType.STRING, Options.defaults().recency(Recency.WRITE))) {
      for (int second = 0; second < SECONDS; second++) {
        String[] events =
            random
                .ints(EVENTS_PER_SECOND, 0, 200_000)
                .mapToObj(id -> "event-" + id)
                .toArray(String[]::new);
        boolean[] isNew = new boolean[events.length];
        seen.advanceTime(second);
        seen.expire(second - WINDOW_SECONDS).close();
        passed += seen.add(events, isNew).added();
        check(events, isNew, second, lastSeen);
      }
      System.out.println(
          passed
              + " of "
              + SECONDS * EVENTS_PER_SECOND
              + " events passed; the window holds "
              + seen.size());
    }
    System.out.println("PASSED");
  }

  private static void check(
      String[] events, boolean[] isNew, int second, Map<String, Integer> lastSeen) {
    for (int row = 0; row < events.length; row++) {
      Integer last = lastSeen.put(events[row], second);
      if (isNew[row] != (last == null || last < second - WINDOW_SECONDS)) {
        throw new AssertionError("a HashMap disagrees about " + events[row]);
      }
    }
  }
}
