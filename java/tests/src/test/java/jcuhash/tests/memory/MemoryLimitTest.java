package jcuhash.tests.memory;

import static jcuhash.Aggregate.median;
import static jcuhash.DataType.BYTE;
import static jcuhash.DataType.LONG;
import static jcuhash.tests.fixtures.Refusals.assertFails;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.condition.OS.LINUX;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.Device;
import jcuhash.DeviceMemoryException;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Join;
import jcuhash.Options;
import jcuhash.tests.fixtures.Jvm;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.function.Executable;

class MemoryLimitTest {
  private static final long MEGABYTE = 1 << 20;
  private static final long LIMIT = 16 * MEGABYTE;

  @AutoClose private final Scope scope = new Scope();
  private final Device limited = scope.device.withMemoryLimit(LIMIT);

  /** Offers ever more keys to a set, and watches the most memory that the process has had. */
  static final class Overfill {
    public static void main(String[] args) throws IOException {
      long limit = 96 * MEGABYTE;
      long[] keys = new long[2_000_000];
      SplittableRandom random = new SplittableRandom(2);
      try (var set = BulkSet.create(Device.cpu().withMemoryLimit(limit), LONG)) {
        long before = peakBytes();
        assertFails(
            DeviceMemoryException.class,
            "limit",
            () -> {
              while (true) {
                Arrays.setAll(keys, row -> random.nextLong());
                set.add(keys);
              }
            });
        assertTrue(set.size() >= keys.length);
        // The JVM compiles meanwhile.
        assertTrue(peakBytes() - before < limit + 16 * MEGABYTE, "" + (peakBytes() - before));
      }
      System.out.println("within");
    }

    private static long peakBytes() throws IOException {
      String status = Files.readString(Path.of("/proc/self/status"));
      return 1024 * Long.parseLong(status.replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1"));
    }
  }

  @Test
  void whatWouldPassItIsRefusedAndChangesNothing() throws IOException {
    long[] keys = new SplittableRandom(1).longs(3_000_000).toArray();
    Frame rows = Frame.of("k", Column.of(keys));
    var set = scope.own(BulkSet.create(limited, LONG));
    set.add(new long[] {1, 2, 3});
    var large = scope.set(LONG, Options.defaults());
    large.add(keys);
    var stored = new ByteArrayOutputStream();
    large.writeTo(stored);
    assertOverTheLimit(
        () -> set.add(keys),
        () -> large.copyTo(limited),
        () -> BulkSet.readFrom(limited, LONG, new ByteArrayInputStream(stored.toByteArray())),
        () -> rows.copyTo(limited),
        () -> Join.build(limited, rows, "k"),
        () -> GroupBy.run(limited, rows, List.of(), median("k")));
    assertEquals(3, set.size());
    assertEquals(1, set.add(new long[] {4}).added());
  }

  @Test
  void allWhoUseTheDeviceShareItAndClosingMakesRoom() {
    Column<byte[]> first = Column.allocate(limited, BYTE, 10 * MEGABYTE);
    assertOverTheLimit(() -> Column.allocate(limited, BYTE, 7 * MEGABYTE));
    scope.own(Column.allocate(scope.device, BYTE, 2 * LIMIT));
    first.close();
    scope.own(Column.allocate(limited, BYTE, 15 * MEGABYTE));
    assertEquals(scope.device, limited);
  }

  @Test
  void whatIsMadeFromAColumnCounts() {
    Column<long[]> numbers = scope.own(Column.allocate(limited, LONG, 1000));
    assertOverTheLimit(() -> numbers.take(Column.of(new int[3_000_000])));
  }

  @Test
  void aSecondLimitLiesWithinTheFirst() {
    scope.own(Column.allocate(limited.withMemoryLimit(2 * LIMIT), BYTE, 10 * MEGABYTE));
    assertOverTheLimit(
        () -> Column.allocate(limited, BYTE, 7 * MEGABYTE),
        () -> Column.allocate(limited.withMemoryLimit(2 * LIMIT), BYTE, 7 * MEGABYTE));
    assertRefused("at least one byte", () -> limited.withMemoryLimit(0));
    assertRefused("negative", () -> limited.withMemoryLimit(-1));
  }

  @Test
  @Tag("slow")
  @EnabledOnOs(LINUX)
  void theProcessGrowsByNoMore() {
    new Jvm()
        .options("-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch")
        .run(Overfill.class)
        .assertPrinted("within");
  }

  private static void assertOverTheLimit(Executable... calls) {
    for (Executable call : calls) {
      assertFails(DeviceMemoryException.class, "under a memory limit of " + LIMIT, call);
    }
  }
}
