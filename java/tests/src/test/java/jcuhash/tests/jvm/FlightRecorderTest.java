package jcuhash.tests.jvm;

import static jcuhash.Aggregate.count;
import static jcuhash.DataType.LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.tests.fixtures.Jvm;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;

@Execution(CONCURRENT)
@Tag("slow")
class FlightRecorderTest {
  private static final int ROWS = 300_000;

  @TempDir private Path folder;

  static final class MakeCalls {
    public static void main(String[] args) throws IOException {
      long[] keys = new SplittableRandom(1).longs(ROWS).toArray();
      try (var map = BulkMap.create(Device.best(), LONG, LONG)) {
        map.put(keys, keys);
        map.get(keys, 0);
        map.writeTo(OutputStream.nullOutputStream());
      }
      GroupBy.run(Device.best(), Frame.of("k", Column.of(keys)), List.of(), count()).close();
      System.out.println("called");
    }
  }

  static final class RecordCalls {
    public static void main(String[] args) throws IOException {
      assertEquals(List.of(), record(Path.of(args[0], "slow.jfr"), Duration.ofHours(1)));
      List<RecordedEvent> events = record(Path.of(args[0], "all.jfr"), Duration.ZERO);
      assertEquals(
          List.of("BulkMap.put", "BulkMap.get", "BulkMap.writeTo", "GroupBy.run"),
          events.stream().map(event -> event.getString("operation")).toList());
      RecordedEvent put = events.get(0);
      RecordedEvent get = events.get(1);
      long bytesOfAColumn = Device.best().isGpu() ? (long) Long.BYTES * ROWS : 0;
      assertTrue(Device.best().toString().startsWith(put.getString("device") + " "));
      assertEquals(ROWS, put.getLong("rows"));
      assertEquals(2 * bytesOfAColumn, put.getLong("bytesToDevice"));
      assertEquals(0, put.getLong("bytesFromDevice"));
      assertTrue(put.getBoolean("grew"));
      assertEquals(bytesOfAColumn, get.getLong("bytesToDevice"));
      assertEquals(bytesOfAColumn, get.getLong("bytesFromDevice"));
      assertFalse(get.getBoolean("grew"));
    }

    private static List<RecordedEvent> record(Path file, Duration threshold) throws IOException {
      try (Recording recording = new Recording()) {
        recording.enable("jcuhash.Call").withThreshold(threshold);
        recording.start();
        MakeCalls.main(new String[0]);
        recording.dump(file);
      }
      return RecordingFile.readAllEvents(file).stream()
          .filter(event -> event.getEventType().getName().equals("jcuhash.Call"))
          .sorted(Comparator.comparing(RecordedEvent::getStartTime))
          .toList();
    }
  }

  @Test
  void eachCallAboveTheThresholdIsAnEvent() {
    new Jvm()
        .withoutJniChecks()
        .run(RecordCalls.class, folder.toString())
        .assertPrinted("called\ncalled");
  }

  @Test
  void theLibraryRunsWithoutTheModule() {
    new Jvm().options("--limit-modules=java.base").run(MakeCalls.class).assertPrinted("called");
  }
}
