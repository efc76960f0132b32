package jcuhash.tests.containers;

import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.tests.fixtures.Refusals.assertClosed;
import static jcuhash.tests.fixtures.Refusals.assertFails;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import jcuhash.DataType;
import jcuhash.KernelView;
import jcuhash.KernelWriter;
import jcuhash.KeyIndex;
import jcuhash.Options;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** What an open writer does to its container. The Rust suite has the header's writes. */
class KernelWriterTest {
  @AutoClose private final Scope scope = new Scope();

  @Test
  void everyOtherCallIsHeldOffUntilItIsClosed() {
    var map = scope.map(INT, INT);
    int[] keys = {1, 2};
    map.put(keys, keys);
    KernelWriter writer = scope.own(map.kernelWriter(10, -1));
    List<Executable> calls =
        List.of(map::size, () -> map.get(keys, 0), map::clear, map::kernelView, map::kernelEraser);
    calls.forEach(
        call -> assertFails(IllegalStateException.class, "while a KernelWriter is open", call));
    assertEquals(List.of(0L, 0L, 0L), List.of(writer.added(), writer.failed(), writer.erased()));
    writer.close();
    writer.close();
    assertClosed(writer::argument, writer::added);
    assertArrayEquals(keys, map.get(keys, 0));
    try (KernelView view = map.kernelView()) {
      assertFails(IllegalStateException.class, "while a KernelView is open", map::kernelEraser);
      assertTrue(view.argument().length > 0);
    }
  }

  @Test
  void aClosedContainersMemoryStaysForItsWriter() {
    long before = scope.device.bytesInUse();
    var index = KeyIndex.create(scope.device, LONG);
    try (KernelWriter indexer = index.kernelWriter(1000)) {
      index.close();
      assertClosed(index::size);
      assertTrue(scope.device.bytesInUse() > before);
      assertEquals(0, indexer.added());
    }
    assertEquals(before, scope.device.bytesInUse());
  }

  @Test
  void otherContainersAndBadArgumentsAreRefused() {
    Options none = Options.defaults();
    assertFails(
        IllegalStateException.class,
        "STRING",
        () -> scope.set(DataType.STRING, none).kernelWriter(1));
    assertFails(
        IllegalStateException.class,
        "STRING",
        () -> scope.map(INT, DataType.STRING).kernelWriter(1, 0));
    assertFails(
        IllegalStateException.class,
        "fixed",
        () -> scope.index(INT, none.fixedCapacity()).kernelWriter(1));
    assertFails(
        IllegalStateException.class,
        "recency",
        () -> scope.set(INT, none.maximumSize(5)).kernelEraser());
    var map = scope.map(INT, INT);
    assertRefused("newKeys", () -> map.kernelWriter(-1));
    assertRefused("initial is 0.5", () -> map.kernelWriter(1, 0.5));
    assertEquals(0, map.size());
  }
}
