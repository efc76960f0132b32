package jcuhash.tests.containers;

import static jcuhash.tests.fixtures.Refusals.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jcuhash.BulkMap;
import jcuhash.BulkSet;
import jcuhash.DataType;
import jcuhash.KernelView;
import jcuhash.KeyIndex;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What an open view does to its container. The Rust suite has the header's lookups. */
class KernelViewTest {
  private static final String OPEN = "while a KernelView is open";

  @AutoClose private final Scope scope = new Scope();

  @Test
  void writesAreHeldOffUntilTheLastViewIsClosed() {
    var map = scope.own(BulkMap.create(scope.device, DataType.INT, DataType.INT));
    int[] keys = {1, 2};
    map.put(keys, keys);
    KernelView first = scope.own(map.kernelView());
    KernelView second = scope.own(map.kernelView());
    first.close();
    first.close();
    assertFails(IllegalStateException.class, OPEN, () -> map.increment(keys));
    assertFails(IllegalStateException.class, OPEN, () -> map.remove(keys));
    assertFails(IllegalStateException.class, OPEN, () -> map.rehash(1000));
    assertFails(IllegalStateException.class, OPEN, map::clear);
    assertArrayEquals(keys, map.get(keys, 0));
    second.close();
    map.increment(keys);
    assertArrayEquals(new int[] {2, 3}, map.get(keys, 0));
    assertFails(IllegalStateException.class, "closed", second::argument);
  }

  @Test
  void aClosedContainersMemoryStaysForItsView() {
    long before = scope.device.bytesInUse();
    var index = KeyIndex.create(scope.device, DataType.LONG);
    index.add(new long[] {5});
    try (KernelView view = index.kernelView()) {
      long[] argument = view.argument();
      index.close();
      assertFails(IllegalStateException.class, "closed", index::kernelView);
      assertTrue(scope.device.bytesInUse() > before);
      assertArrayEquals(argument, view.argument());
    }
    assertEquals(before, scope.device.bytesInUse());
  }

  @Test
  void otherKeysAreRefused() {
    var words = scope.own(BulkSet.create(scope.device, DataType.STRING));
    assertFails(IllegalArgumentException.class, "STRING", words::kernelView);
    assertEquals(1, words.add(new String[] {"still open to writes"}).added());
  }

  @Test
  void theHeaderNeedsNoOther() {
    assertTrue(KernelView.header().contains("class View"));
    assertEquals(-1, KernelView.header().indexOf("\n#include"));
  }
}
