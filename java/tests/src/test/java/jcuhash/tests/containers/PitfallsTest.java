package jcuhash.tests.containers;

import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.tests.fixtures.Numbers.array;
import static jcuhash.tests.fixtures.Numbers.list;
import static jcuhash.tests.fixtures.Numbers.range;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import jcuhash.BulkMap;
import jcuhash.BulkMultimap;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.DeviceMemoryException;
import jcuhash.Inserted;
import jcuhash.Merge;
import jcuhash.Options;
import jcuhash.tests.fixtures.Kind;
import jcuhash.tests.fixtures.Place;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Inputs that have broken other GPU hash tables, through the Java API. */
class PitfallsTest {
  @AutoClose private final Scope scope = new Scope();

  /** The probes stand for the speed: regular keys must lie as random ones do. */
  @ParameterizedTest
  @ValueSource(ints = {0, 11, 22, 32, 43, 54})
  void regularKeysSpread(int shift) {
    long[] keys = LongStream.range(0, 1024).map(i -> i << shift).toArray();
    var map = scope.map(LONG, LONG, Options.defaults().expectedSize(1024).spaceUsage(2).seed(3));
    map.put(keys, range(0, 1024));
    assertArrayEquals(range(0, 1024), map.get(keys, -1));
    assertTrue(map.statistics().probeHistogram()[0] > 950, map.statistics()::toString);
  }

  @ParameterizedTest
  @MethodSource("jcuhash.tests.fixtures.Numbers#keyTypes")
  <K> void minusOneIsAKeyLikeAnyOther(DataType<K> type) {
    BulkMap<K, long[]> map = scope.map(type, LONG);
    K minusOne = array(type, -1);
    assertFalse(map.contains(minusOne)[0]);
    assertEquals(new Inserted(16, 0, 0), map.put(array(type, range(-1, 15)), range(-1, 15)));
    assertArrayEquals(range(-1, 15), map.get(array(type, range(-1, 15)), 99));
    assertEquals(1, map.remove(minusOne));
    assertEquals(99, map.get(minusOne, 99)[0]);
  }

  @Test
  void anErasedSlotLetsNoKeyInTwice() {
    var set = scope.set(INT, Options.defaults().expectedSize(50_000).spaceUsage(1.11));
    set.add(IntStream.range(0, 50_000).toArray());
    int[] odd = IntStream.range(0, 25_000).map(i -> 2 * i + 1).toArray();
    assertEquals(25_000, set.remove(IntStream.range(0, 25_000).map(i -> 2 * i).toArray()));
    assertEquals(new Inserted(0, 25_000, 0), set.add(odd));
    assertEquals(25_000, set.remove(odd));
    assertEquals(0, set.size());
    assertArrayEquals(new boolean[25_000], set.contains(odd));
  }

  @ParameterizedTest
  @EnumSource
  void everyCallTakesAnEmptyBatch(Place place) {
    Inserted nothing = new Inserted(0, 0, 0);
    Column<int[]> none = place.column(scope, INT);
    Column<int[]> around = Place.DEVICE.column(scope, INT, 5, 6);
    Column<int[]> out = around.slice(1, 0);
    Column<boolean[]> flags = Column.of(new boolean[0]);
    var map = scope.map(INT, INT, Options.defaults().expectedSize(0).fixedCapacity());
    var set = scope.set(INT, Options.defaults());
    var index = scope.index(INT, Options.defaults());
    var multimap = scope.own(BulkMultimap.build(scope.device, none, none));
    assertEquals(
        Collections.nCopies(7, nothing),
        List.of(
            map.put(none, none),
            map.putIfAbsent(none, none),
            map.merge(none, none, Merge.MIN),
            map.increment(none),
            set.add(none),
            set.add(none, flags),
            index.add(none, out)));
    assertEquals(0, map.remove(none) + set.remove(none));
    map.get(none, 1, out);
    map.contains(none, flags);
    set.contains(none, flags);
    index.idsOf(none, out);
    index.keysOf(none, out);
    multimap.count(none, out);
    assertArrayEquals(new int[] {5, 6}, around.toArray());
    assertArrayEquals(new int[2], multimap.count(new int[] {0, -1}));
    for (Column<?> empty :
        List.of(
            scope.own(map.entries()).values(),
            scope.own(set.keys()),
            scope.own(index.keys()),
            scope.own(multimap.getAll(none)).rows(),
            scope.own(multimap.getAll(around)).values())) {
      assertEquals(List.of(), list(empty));
    }
  }

  @Test
  void noInsertFailsBelowTheCapacity() {
    for (int n = 1; n <= 300; n++) {
      Options tight = Options.defaults().expectedSize(n).spaceUsage(1.05).fixedCapacity();
      try (var map = BulkMap.create(scope.device, LONG, LONG, tight)) {
        assertEquals(new Inserted(n, 0, 0), map.put(range(0, n), range(0, n)));
        assertArrayEquals(range(0, n), map.get(range(0, n), -1));
      }
    }
  }

  @ParameterizedTest
  @MethodSource("jcuhash.tests.fixtures.Kind#mutable")
  void aRepeatedKeyIsAddedOnce(Kind kind) {
    long[] keys = LongStream.range(0, 37_500).map(i -> i % 7500).toArray();
    assertEquals(new Inserted(7500, 30_000, 0), kind.create(scope, Options.defaults()).add(keys));
  }

  @Test
  void aRepeatedKeyIsRemovedOnce() {
    var set = scope.set(INT, Options.defaults());
    set.add(new int[] {0, 1});
    assertEquals(1, set.remove(new int[1000]));
    assertEquals(1, set.size());
  }

  @ParameterizedTest
  @MethodSource("jcuhash.tests.fixtures.Kind#mutable")
  void capacityAndMemoryDoNotCreep(Kind kind) {
    Kind.Table table = kind.create(scope, Options.defaults().expectedSize(1000), range(0, 900));
    long inUse = scope.device.bytesInUse();
    for (int round = 0; round < 1000; round++) {
      table.call("rehash", table.capacity());
    }
    assertEquals(1000, table.capacity());
    assertTrue(scope.device.bytesInUse() <= inUse);
  }

  @Test
  void oneKeyAMillionTimes() {
    int[] keys = new int[1_000_000];
    int[] rows = IntStream.range(0, keys.length).toArray();
    BulkMap<int[], int[]> map = scope.map(INT, INT);
    assertEquals(new Inserted(1, 999_999, 0), map.put(keys, rows));
    map.increment(keys);
    assertEquals(1_999_999, map.get(new int[1], -1)[0]);
    var multimap = scope.own(BulkMultimap.build(scope.device, Column.of(keys), Column.of(rows)));
    assertArrayEquals(rows, scope.own(multimap.getAll(Column.of(new int[1]))).values().toArray());
  }

  @Test
  void outOfMemoryIsClearAndLosesNothing() {
    Options huge = Options.defaults().expectedSize(2_000_000_000).spaceUsage(100);
    var error = assertThrows(DeviceMemoryException.class, () -> scope.map(INT, INT, huge));
    assertTrue(error.bytesWanted() >= 1_600_000_000_000L && error.bytesFree() > 0, error::toString);
    assertTrue(error.getMessage().contains(error.bytesWanted() + " bytes wanted"));

    BulkMap<int[], int[]> map = scope.map(INT, INT);
    map.increment(new int[] {3});
    for (long keys : new long[] {1L << 40, Long.MAX_VALUE}) {
      assertThrows(DeviceMemoryException.class, () -> map.rehash(keys));
      assertThrows(DeviceMemoryException.class, () -> Column.allocate(scope.device, LONG, keys));
      assertThrows(
          DeviceMemoryException.class,
          () -> scope.index(LONG, Options.defaults().expectedSize(keys)));
    }
    assertEquals(128, map.capacity());
    assertArrayEquals(new int[] {1, 0}, map.get(new int[] {3, 4}, 0));
  }
}
