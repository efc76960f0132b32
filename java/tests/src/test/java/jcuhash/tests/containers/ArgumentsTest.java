package jcuhash.tests.containers;

import static jcuhash.DataType.BOOLEAN;
import static jcuhash.DataType.DOUBLE;
import static jcuhash.DataType.FLOAT;
import static jcuhash.DataType.INT;
import static jcuhash.tests.fixtures.Refusals.assertClosed;
import static jcuhash.tests.fixtures.Refusals.assertNamed;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.List;
import java.util.stream.Stream;
import jcuhash.BulkMap;
import jcuhash.BulkMultimap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.KeyIndex;
import jcuhash.Merge;
import jcuhash.Options;
import jcuhash.tests.fixtures.Kind;
import jcuhash.tests.fixtures.Place;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the Java API refuses, and that a refusal changes nothing. */
class ArgumentsTest {
  @AutoClose private final Scope scope = new Scope();
  private final Device device = scope.device;
  private final BulkMap<int[], int[]> map = scope.map(INT, INT);
  private final BulkSet<int[]> set = scope.set(INT, Options.defaults());
  private final KeyIndex<int[]> index = scope.index(INT, Options.defaults());
  private final int[] two = {1, 2};
  private final Column<int[]> column = Column.of(two);
  private final BulkMultimap<int[], int[]> multimap =
      scope.own(BulkMultimap.build(device, column, column));

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 3})
  void unequalLengths(int length) {
    int[] other = new int[length];
    Column<int[]> out = Column.of(other);
    Column<boolean[]> flags = Column.of(new boolean[length]);
    Stream.<Executable>of(
            () -> map.put(two, other),
            () -> map.putIfAbsent(two, other),
            () -> map.merge(two, other, Merge.SUM),
            () -> map.get(column, 9, out),
            () -> map.contains(column, flags),
            () -> set.add(two, new boolean[length]),
            () -> set.contains(column, flags),
            () -> index.add(column, out),
            () -> index.idsOf(column, out),
            () -> index.keysOf(column, out),
            () -> multimap.count(column, out),
            () -> BulkMultimap.build(device, column, out),
            () -> out.copyFrom(column))
        .forEach(call -> assertRefused("length", call));
    assertEquals(0, map.size() + set.size() + index.size());
    assertArrayEquals(new int[length], other);
  }

  @Test
  void typesThatNoTableHas() {
    for (DataType<?> key : List.of(FLOAT, DOUBLE, BOOLEAN)) {
      Column<?> keys = Place.ARRAY.column(scope, key, 1, 2);
      assertRefused("must be integers", () -> BulkMap.create(device, key, INT));
      assertRefused("must be integers", () -> BulkSet.create(device, key));
      assertRefused("must be integers", () -> KeyIndex.create(device, key));
      assertRefused("must be integers", () -> BulkMultimap.build(device, keys, column));
      assertRefused(
          "must be integers", () -> BulkSet.readFrom(device, key, InputStream.nullInputStream()));
    }
    assertRefused("BOOLEAN", () -> BulkMultimap.build(device, column, Column.of(new boolean[2])));
  }

  @Test
  @SuppressWarnings({"unchecked", "rawtypes"})
  void wrongTypesBehindRawTypes() {
    BulkMap raw = map;
    Column floats = Column.of(new float[2]);
    assertRefused("keys must be of type int[], not long[]", () -> raw.get(new long[2], 0));
    assertRefused("values must be of type int[], not java.lang.String", () -> raw.put(two, "ab"));
    assertRefused("FLOAT", () -> raw.put(floats, column));
    assertRefused("FLOAT", () -> raw.put(column, floats));
    assertRefused("FLOAT", () -> raw.get(column, 0, floats));
    assertRefused("FLOAT", () -> set.add(column, floats));
    assertRefused("FLOAT", () -> column.copyFrom(floats));
    assertEquals(0, map.size() + set.size());
  }

  @Test
  void sizesAndOptionsOutOfRange() {
    Options options = Options.defaults();
    assertRefused("negative", () -> options.expectedSize(-1));
    assertRefused("negative", () -> map.rehash(-1));
    assertRefused("negative", () -> Column.allocate(device, INT, -1));
    for (double space : new double[] {0, -2, 1.019, Double.NaN, Double.POSITIVE_INFINITY}) {
      assertRefused("1.02", () -> options.spaceUsage(space));
    }
    for (int functions : new int[] {-2, 0, 1, 6}) {
      assertRefused("2 to 5", () -> options.hashFunctions(functions));
    }
    assertEquals(128, scope.set(INT, options.spaceUsage(1.02f)).capacity());
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 2, Integer.MAX_VALUE, Integer.MIN_VALUE})
  void anUnknownId(int id) {
    index.add(two);
    assertRefused("the id " + id, () -> index.keysOf(new int[] {0, id}));
    for (Place place : Place.writable()) {
      Column<int[]> out = place.column(scope, INT, 8, 9);
      assertRefused("the id " + id, () -> index.keysOf(place.column(scope, INT, 1, id), out));
      assertArrayEquals(new int[] {8, 9}, out.toArray());
    }
  }

  @Test
  void aNullArgumentIsNamed() {
    int[] noArray = null;
    Column<int[]> noColumn = null;
    assertNamed(
        "device",
        () -> BulkMap.create(null, INT, INT),
        () -> BulkMultimap.build(null, column, column),
        () -> Column.allocate(null, INT, 1),
        () -> column.copyTo(null),
        () -> index.copyTo(null));
    assertNamed("keyType", () -> BulkSet.create(device, null));
    assertNamed("valueType", () -> BulkMap.create(device, INT, null));
    assertNamed("type", () -> Column.wrap(device, null, 0, 0));
    assertNamed("options", () -> KeyIndex.create(device, INT, null));
    assertNamed(
        "keys",
        () -> map.put(noArray, two),
        () -> map.get(noArray, 0),
        () -> map.increment(noColumn),
        () -> set.remove(noArray),
        () -> index.add(noArray),
        () -> multimap.getAll(noColumn));
    assertNamed("values", () -> map.put(two, noArray), () -> map.put(column, noColumn));
    assertNamed("how", () -> map.merge(two, two, null));
    assertNamed("missing", () -> map.get(two, null));
    assertNamed("out", () -> map.get(column, 0, null), () -> set.writeTo(null));
    assertNamed("in", () -> BulkSet.readFrom(device, INT, null));
    assertNamed("isNew", () -> set.add(two, null), () -> set.add(column, null));
    assertNamed("ids", () -> index.keysOf(noArray), () -> index.add(column, null));
    assertNamed("array", () -> Column.of(noArray));
    assertNamed("buffer", () -> Column.of((LongBuffer) null), () -> Column.of((ByteBuffer) null));
    assertNamed("source", () -> column.copyFrom(null));
    assertEquals(0, map.size() + set.size() + index.size());
  }

  @ParameterizedTest
  @EnumSource
  void aClosedTable(Kind kind) {
    Kind.Table table = kind.create(scope, Options.defaults(), 1);
    table.close();
    table.close();
    assertClosed(
        table::size,
        table::bytes,
        table::stored,
        () -> table.call("device"),
        () -> table.answers(1),
        () -> table.answers(),
        () -> table.copyTo(device));
    if (kind != Kind.MULTIMAP) {
      assertClosed(
          table::capacity,
          () -> table.add(1),
          () -> table.call("rehash", 1),
          () -> table.call("clear"),
          () -> table.call("statistics"),
          () -> table.call(kind == Kind.MAP ? "entries" : "keys"));
    }
    assertTrue(table.container().toString().endsWith(", closed]"));
  }
}
