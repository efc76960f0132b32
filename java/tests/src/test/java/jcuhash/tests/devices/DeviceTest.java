package jcuhash.tests.devices;

import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.tests.fixtures.Numbers.range;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashSet;
import java.util.List;
import jcuhash.BulkMap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.Device;
import jcuhash.DeviceException;
import jcuhash.Options;
import jcuhash.tests.fixtures.Jvm;
import jcuhash.tests.fixtures.Kind;
import jcuhash.tests.fixtures.Place;
import jcuhash.tests.fixtures.Scope;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class DeviceTest {
  @AutoClose private final Scope scope = new Scope();

  /** Prints what {@code Device.best()} gives. */
  static final class Best {
    public static void main(String[] args) {
      try {
        System.out.println(Device.best().isGpu() ? "GPU" : "CPU");
      } catch (RuntimeException e) {
        System.out.println(e);
      }
    }
  }

  /** Drops a table, an owned column and some views, and waits until the memory is free. */
  static final class Forgetful {
    public static void main(String[] args) throws InterruptedException {
      Device device = Device.best();
      BulkSet.create(device, INT).close();
      Column.of(new int[1]).slice(0, 1);
      BulkMap.create(device, INT, INT).increment(new int[1 << 20]);
      Column<int[]> slice = Column.of(new int[] {4, 5}).copyTo(device).slice(1, 1);
      System.gc();
      System.out.println("the slice holds " + slice.toArray()[0]);
      slice = null;
      while (device.bytesInUse() > 0) {
        System.gc();
        Thread.sleep(10);
      }
    }
  }

  @Test
  void allListsTheGpusAndThenTheCpu() {
    List<Device> all = Device.all();
    assertEquals(Device.cpu(), all.get(all.size() - 1));
    assertEquals(all.size() - 1, all.stream().filter(Device::isGpu).count());
    assertEquals(all.size(), new HashSet<>(all).size());
    assertTrue(new HashSet<>(all).contains(scope.device));
    for (Device device : all) {
      device.synchronize();
      assertFalse(device.name().isBlank());
      assertTrue(device.toString().contains(device.name()));
    }
  }

  @Test
  void bestFollowsThePropertyAndThenTheVariable() {
    assertEquals(Workbench.onGpu(), scope.device.isGpu());
    new Jvm()
        .variable("JCUHASH_DEVICE", "cuda")
        .property("jcuhash.device", "CPU")
        .run(Best.class)
        .assertPrinted("CPU");
    new Jvm()
        .variable("JCUHASH_DEVICE", "tpu")
        .run(Best.class)
        .assertMentions("IllegalArgumentException", "auto, cpu, cuda, cuda:N");
    new Jvm()
        .withoutGpus()
        .property("jcuhash.device", "cuda")
        .run(Best.class)
        .assertMentions("jcuhash.DeviceException");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3, Integer.MAX_VALUE})
  void theCpuWorksWithAnyBoundOnItsThreads(int threads) {
    Device device = Device.cpu(threads);
    assertEquals(Device.cpu(), device);
    long[] keys = range(0, 300_000);
    try (var map = BulkMap.create(device, LONG, LONG)) {
      map.put(keys, keys);
      assertArrayEquals(keys, map.get(keys, -1));
      assertSame(device, map.device());
    }
  }

  @Test
  void devicesThatDoNotExistAreRefused() {
    assertRefused("thread", () -> Device.cpu(0));
    assertRefused("negative", () -> Device.cpu(-1));
    assertRefused("negative", () -> Device.cuda(-1));
    assertThrows(DeviceException.class, () -> Device.cuda(Integer.MAX_VALUE));
  }

  @Test
  void theCpuRefusesStreamsAndForeignMemory() {
    assertRefused("CPU", () -> Device.cpu().withStream(0));
    assertRefused("CPU", () -> Column.wrap(Device.cpu(), INT, 4096, 1));
  }

  @Test
  void aTableOnTheCpuRefusesAColumnOnAGpu() {
    Workbench.assumeGpu();
    BulkSet<int[]> set = scope.own(BulkSet.create(Device.cpu(), INT));
    assertRefused("lies on", () -> set.add(Place.DEVICE.column(scope, INT, 1)));
  }

  @ParameterizedTest
  @EnumSource
  void bytesInUseCountsTablesAndOwnedColumns(Kind kind) {
    long before = scope.device.bytesInUse();
    Kind.Table table = kind.create(scope, Options.defaults(), range(0, 5000));
    assertTrue(table.bytes() >= 5000 * Long.BYTES);
    assertEquals(before + table.bytes(), scope.device.bytesInUse());
    table.close();
    scope.own(Column.allocate(scope.device, LONG, 4096)).slice(1, 2);
    assertEquals(before + 4096 * Long.BYTES, scope.device.bytesInUse());
  }

  /** The program also ends by itself, although the library's threads have read its arrays. */
  @Test
  void whatIsDroppedUnclosedIsFreedWithAWarning() {
    Jvm.Run run = new Jvm().run(Forgetful.class);
    run.assertMentions(
        "the slice holds 5",
        "a BulkMap was dropped without close()",
        "a Column was dropped without close()");
    assertEquals(3, run.output().lines().count(), run.output());
    assertEquals(0, run.status());
  }
}
