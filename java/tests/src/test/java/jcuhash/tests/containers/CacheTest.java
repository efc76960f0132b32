package jcuhash.tests.containers;

import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.DataType.STRING;
import static jcuhash.tests.fixtures.Refusals.assertFails;
import static jcuhash.tests.fixtures.Refusals.assertNamed;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import jcuhash.BulkMap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Entries;
import jcuhash.Frame;
import jcuhash.Inserted;
import jcuhash.KeyIndex;
import jcuhash.Options;
import jcuhash.Recency;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Keys that leave: by a maximum size, by their age, and from an index. */
class CacheTest {
  @AutoClose private final Scope scope = new Scope();

  private interface Writer {
    void writeTo(ByteArrayOutputStream out) throws IOException;
  }

  private static InputStream stored(Writer writer) throws IOException {
    var bytes = new ByteArrayOutputStream();
    writer.writeTo(bytes);
    return new ByteArrayInputStream(bytes.toByteArray());
  }

  /** With one key a call none tie, so the two must agree on every eviction. */
  @ParameterizedTest
  @EnumSource
  void aMapEvictsAsALinkedHashMapDoes(Recency recency) throws IOException {
    Options options = Options.defaults().maximumSize(40).recency(recency);
    var map = scope.map(STRING, STRING, options);
    Map<String, String> model = new LinkedHashMap<>(16, 0.75f, /* accessOrder= */ true);
    Random random = new Random(3);
    for (int step = 0; step < 3000; step++) {
      String[] key = {"a key that is long, " + random.nextInt(90)};
      switch (random.nextInt(8)) {
        case 0 -> assertEquals(model.remove(key[0]) == null ? 0 : 1, map.remove(key));
        case 1, 2, 3 -> {
          Map<String, String> asked = recency == Recency.ACCESS ? model : new HashMap<>(model);
          try (Column<String[]> found = map.get(Column.of(key))) {
            assertEquals(asked.get(key[0]), found.toArray()[0], "step " + step);
          }
        }
        default -> {
          map.put(key, new String[] {"value " + step});
          model.put(key[0], "value " + step);
          if (model.size() > 40) {
            model.remove(model.keySet().iterator().next());
          }
        }
      }
      if (step % 500 == 0) {
        map =
            scope.own(
                BulkMap.readFrom(scope.device, STRING, STRING, stored(map::writeTo), options));
      }
    }
    for (Map.Entry<String, String> eldest : model.entrySet()) {
      Entries<String[], String[]> evicted = scope.own(map.evict(1));
      assertEquals(eldest, Map.entry(evicted.keys().toArray()[0], evicted.values().toArray()[0]));
    }
    assertEquals(0, scope.own(map.evict(Long.MAX_VALUE)).keys().length());
  }

  @Test
  void noKeyIsLostWhileAllFitAndTheRestOfALargeCallFail() {
    var set = scope.set(INT, Options.defaults().maximumSize(50_000));
    for (int first = 0; first < 50_000; first += 6250) {
      set.add(IntStream.range(first, first + 6250).toArray());
    }
    assertEquals(new Inserted(0, 50_000, 0), set.add(IntStream.range(0, 50_000).toArray()));
    assertEquals(
        new Inserted(49_999, 1, 10_000), set.add(IntStream.range(49_999, 109_999).toArray()));
    assertArrayEquals(
        new boolean[] {false, true, true, false},
        set.contains(new int[] {0, 49_999, 99_998, 99_999}));
  }

  @Test
  void aSetExpiresByTheTimeThatItHasStored() throws IOException {
    var set = scope.set(LONG, Options.defaults().recency(Recency.WRITE));
    set.add(new long[] {1, 2});
    set.advanceTime(10);
    set.add(new long[] {2});
    set.advanceTime(5);
    set.add(new long[] {3});
    var restored = scope.own(BulkSet.readFrom(scope.device, LONG, stored(set::writeTo)));
    assertEquals(0, scope.own(restored.expire(Long.MIN_VALUE)).length());
    assertArrayEquals(new long[] {1}, scope.own(restored.expire(10)).toArray());
    assertArrayEquals(new long[] {2}, scope.own(restored.evict(1)).toArray());
  }

  @Test
  void anIndexReusesItsLowestFreeIds() throws IOException {
    Frame keys =
        Frame.of("name", Column.of(new String[] {"a", "b", "c", "d"}))
            .with("n", Column.of(new int[4]));
    var index = scope.index(keys.type(), Options.defaults().recency(Recency.ACCESS));
    index.add(keys);
    assertEquals(1, index.remove(keys.slice(2, 1)));
    index.idsOf(keys.slice(1, 3));
    assertArrayEquals(new int[] {0}, scope.own(index.evict(1)).values().toArray());
    assertRefused("the id 2 is free", () -> index.keysOf(new int[] {2}));

    var restored = scope.own(KeyIndex.readFrom(scope.device, keys.type(), stored(index::writeTo)));
    Frame byId = scope.own(restored.keys()).toArray();
    assertArrayEquals(new boolean[] {true, false, true, false}, byId.column("n").nulls());
    assertEquals(List.of(2L, 4), List.of(restored.size(), restored.idLimit()));
    Frame more =
        Frame.of("name", Column.of(new String[] {"x", "b", "y", "x", "z"}))
            .with("n", Column.of(new int[5]));
    int[] ids = new int[5];
    boolean[] isNew = new boolean[5];
    restored.add(Column.of(more), Column.of(ids), Column.of(isNew));
    assertArrayEquals(new int[] {0, 1, 2, 0, 4}, ids);
    assertArrayEquals(new boolean[] {true, false, true, false, true}, isNew);
  }

  @Test
  void aRestoredTableHasTheOptionsThatItIsGiven() throws IOException {
    var map = scope.map(INT, INT);
    int[] keys = IntStream.range(0, 300).toArray();
    map.put(keys, keys);
    Options fixed = Options.defaults().expectedSize(301).fixedCapacity();
    var restored = scope.own(BulkMap.readFrom(scope.device, INT, INT, stored(map::writeTo), fixed));
    assertEquals(new Inserted(1, 0, 1), restored.put(new int[] {-1, -2}, new int[2]));
    Options small = Options.defaults().maximumSize(299);
    assertRefused(
        "300 keys", () -> BulkMap.readFrom(scope.device, INT, INT, stored(map::writeTo), small));
    assertNamed(
        "options", () -> BulkMap.readFrom(scope.device, INT, INT, stored(map::writeTo), null));
  }

  @Test
  void whatMakesNoSenseIsRefused() {
    Options none = Options.defaults();
    assertRefused("both a fixed capacity", () -> none.maximumSize(5).fixedCapacity());
    assertRefused("both a fixed capacity", () -> none.fixedCapacity().maximumSize(5));
    assertRefused("negative", () -> none.maximumSize(-1));
    assertNamed("recency", () -> none.recency(null));
    assertNotEquals(none, none.maximumSize(0));
    assertEquals(
        "Options[maximumSize=5, recency=WRITE]",
        none.recency(Recency.WRITE).maximumSize(5).toString());
    var plain = scope.map(INT, DataType.DOUBLE);
    assertFails(IllegalStateException.class, "recency", () -> plain.advanceTime(1));
    assertFails(IllegalStateException.class, "recency", () -> plain.expire(1));
    assertFails(IllegalStateException.class, "recency", () -> plain.evict(1));
    assertRefused("count", () -> scope.set(INT, none.maximumSize(5)).evict(-1));
  }
}
