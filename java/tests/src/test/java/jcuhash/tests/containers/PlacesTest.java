package jcuhash.tests.containers;

import static jcuhash.DataType.BOOLEAN;
import static jcuhash.DataType.DOUBLE;
import static jcuhash.DataType.FLOAT;
import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.tests.fixtures.Numbers.array;
import static jcuhash.tests.fixtures.Numbers.assertElements;
import static jcuhash.tests.fixtures.Numbers.range;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import jcuhash.BulkMap;
import jcuhash.BulkMultimap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Inserted;
import jcuhash.KeyIndex;
import jcuhash.Merge;
import jcuhash.Options;
import jcuhash.tests.fixtures.Numbers;
import jcuhash.tests.fixtures.Place;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The overloads that take columns, with their two operands in every mix of places. */
class PlacesTest {
  private static final int ROWS = 201;

  @AutoClose private final Scope scope = new Scope();
  private final Random random = new Random(5);

  @ParameterizedTest
  @EnumSource
  void mapWrites(Place keyPlace) {
    BulkMap<long[], float[]> map = scope.map(LONG, FLOAT);
    Model model = new Model(Long.MAX_VALUE);
    for (Place valuePlace : Place.values()) {
      long[] keys = keys();
      long[] numbers = Numbers.values(random, ROWS);
      Column<long[]> column = keyPlace.column(scope, LONG, keys);
      Column<float[]> values = valuePlace.column(scope, FLOAT, numbers);
      assertEquals(model.write(keys, numbers, (a, b) -> a), map.putIfAbsent(column, values));
      assertEquals(model.write(keys, numbers, Long::sum), map.merge(column, values, Merge.SUM));
      assertElements(array(FLOAT, model.get(keys, 0)), map.get(keys, 0));
      assertEquals(model.write(keys, numbers, (a, b) -> b), map.put(column, values));
      Arrays.fill(numbers, 1);
      assertEquals(model.write(keys, numbers, Long::sum), map.increment(column));
      assertEquals(model.remove(Arrays.copyOf(keys, 50)), map.remove(column.slice(0, 50)));
      assertElements(array(FLOAT, model.get(keys, 0)), map.get(keys, 0));
    }
  }

  @ParameterizedTest
  @EnumSource
  void mapLookups(Place keyPlace) {
    BulkMap<int[], double[]> map = scope.map(INT, DOUBLE);
    Model model = new Model(Long.MAX_VALUE);
    int[] stored = array(INT, keys());
    model.write(stored, range(0, ROWS), (a, b) -> b);
    map.put(stored, array(DOUBLE, range(0, ROWS)));
    for (Place outPlace : Place.writable()) {
      Column<int[]> keys = keyPlace.column(scope, INT, keys());
      Column<double[]> values = outPlace.output(scope, DOUBLE, ROWS);
      Column<boolean[]> found = outPlace.output(scope, BOOLEAN, ROWS);
      map.get(keys, -1, values);
      map.contains(keys, found);
      assertElements(array(DOUBLE, model.get(keys, -1)), values);
      assertElements(model.contains(keys), found);
    }
  }

  @ParameterizedTest
  @EnumSource
  void set(Place keyPlace) {
    BulkSet<long[]> set = scope.set(LONG, Options.defaults());
    Model model = new Model(Long.MAX_VALUE);
    for (Place outPlace : Place.writable()) {
      long[] keys = keys();
      Column<long[]> column = keyPlace.column(scope, LONG, keys);
      Column<boolean[]> flags = outPlace.output(scope, BOOLEAN, ROWS);
      assertEquals(model.add(Arrays.copyOf(keys, 20)), set.add(column.slice(0, 20)));
      assertEquals(model.add(keys), set.add(column, flags));
      assertElements(model.isNew, flags);
      assertEquals(model.remove(Arrays.copyOf(keys, 99)), set.remove(column.slice(0, 99)));
      set.contains(column, flags);
      assertElements(model.contains(keys), flags);
    }
  }

  @ParameterizedTest
  @EnumSource
  void index(Place inPlace) {
    KeyIndex<long[]> index =
        scope.index(LONG, Options.defaults().expectedSize(300).fixedCapacity());
    Model model = new Model(300);
    for (Place outPlace : Place.writable()) {
      long[] keys = keys();
      Column<int[]> ids = outPlace.output(scope, INT, ROWS);
      assertEquals(model.add(keys), index.add(inPlace.column(scope, LONG, keys), ids));
      assertElements(model.idsOf(keys), ids);
      long[] queries = keys();
      index.idsOf(inPlace.column(scope, LONG, queries), ids);
      assertElements(model.idsOf(queries), ids);
      Column<long[]> byId = outPlace.output(scope, LONG, (int) index.size());
      index.keysOf(inPlace.column(scope, INT, range(0, index.size())), byId);
      assertElements(List.copyOf(model.pairs.keySet()), byId);
    }
  }

  @ParameterizedTest
  @EnumSource
  void multimap(Place keyPlace) {
    for (Place place : Place.values()) {
      Column<int[]> keys = keyPlace.column(scope, INT, keys());
      Column<long[]> values = place.column(scope, LONG, range(0, ROWS));
      var multimap = scope.own(BulkMultimap.build(scope.device, keys, values));
      Column<int[]> queries = keyPlace.column(scope, INT, keys());
      Join join = Join.of(keys, values, queries);
      join.assertMatches(scope.own(multimap.getAll(queries)));
      if (Place.writable().contains(place)) {
        Column<int[]> counts = place.output(scope, INT, ROWS);
        multimap.count(queries, counts);
        assertElements(join.counts(), counts);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("jcuhash.tests.fixtures.Numbers#allTypes")
  <A> void copies(DataType<A> type) {
    for (Place from : Place.values()) {
      long[] numbers = random.longs(ROWS).toArray();
      Column<A> source = from.column(scope, type, numbers);
      assertEquals(ROWS, source.length());
      assertElements(array(type, numbers), scope.own(source.copyTo(scope.device)));
      for (Place to : Place.writable()) {
        Column<A> target = to.column(scope, type, range(0, ROWS + 2));
        target.slice(1, ROWS).copyFrom(source);
        long[] expected = range(0, ROWS + 2);
        System.arraycopy(numbers, 0, expected, 1, ROWS);
        assertElements(array(type, expected), target);
      }
    }
  }

  /** So long that several threads copy them, and that a write takes them in several chunks. */
  @Test
  void longBatchesFromTheHeap() {
    int rows = (1 << 24) + 1001;
    int distinct = 300_007;
    int[] keys = new int[rows];
    Arrays.setAll(keys, row -> row % distinct);
    int[] numbers = IntStream.range(0, rows).toArray();
    BulkMap<int[], int[]> map = scope.map(INT, INT);
    Column<int[]> hidden = Column.of(IntBuffer.wrap(keys).asReadOnlyBuffer());
    assertEquals(new Inserted(distinct, rows - distinct, 0), map.put(hidden, Column.of(numbers)));
    Arrays.setAll(numbers, row -> row + (rows - 1 - row) / distinct * distinct);
    assertArrayEquals(numbers, map.get(keys, -1));

    boolean[] isNew = new boolean[rows];
    scope.set(INT, Options.defaults()).add(keys, isNew);
    boolean[] firstRows = new boolean[rows];
    Arrays.fill(firstRows, 0, distinct, true);
    assertArrayEquals(firstRows, isNew);
    assertArrayEquals(keys, scope.index(INT, Options.defaults()).add(keys));
  }

  private long[] keys() {
    return Numbers.keys(random, ROWS, 500);
  }
}
