package jcuhash.tests.containers;

import static jcuhash.Aggregate.first;
import static jcuhash.Aggregate.sum;
import static jcuhash.DataType.BOOLEAN;
import static jcuhash.DataType.FLOAT;
import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.DataType.STRING;
import static jcuhash.DataType.UUIDS;
import static jcuhash.DataType.vector;
import static jcuhash.tests.fixtures.Refusals.assertFails;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.List;
import java.util.UUID;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Inserted;
import jcuhash.Merge;
import jcuhash.tests.fixtures.Place;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Maps to vectors, text and frames. */
class AnyValueTest {
  @AutoClose private final Scope scope = new Scope();

  private final Column<int[]> keys = Column.of(new int[] {7, 8, 7});

  @ParameterizedTest
  @EnumSource
  void vectorsAreReadAndWrittenInAnyPlace(Place place) {
    var map = scope.map(INT, vector(LONG, 2));
    Column<long[]> values =
        place.column(scope, LONG, 0, 0, 1, 2, 3, 4, 5, 6).asVectors(2).slice(1, 3);
    for (Place outPlace : Place.writable()) {
      map.clear();
      Column<long[]> numbers = outPlace.output(scope, LONG, 6);
      assertEquals(new Inserted(2, 1, 0), map.getOrPut(keys, values, numbers.asVectors(2)));
      assertArrayEquals(new long[] {1, 2, 3, 4, 1, 2}, numbers.toArray());
      map.merge(keys, values, Merge.SUM);
      map.get(Column.of(new int[] {9, 7}), -5, numbers.asVectors(2).slice(1, 2));
      assertArrayEquals(new long[] {1, 2, -5, -5, 7, 10}, numbers.toArray());
    }
  }

  @Test
  void theArraysOfVectorsAreFlat() {
    var map = scope.map(STRING, vector(FLOAT, 3));
    map.put(new String[] {"a", null}, new float[] {1, 2, 3, 4, 5, 6});
    assertArrayEquals(
        new float[] {4, 5, 6, 0.5f, 0.5f, 0.5f}, map.get(new String[] {null, "b"}, 0.5));
    Column<float[]> found = scope.own(map.get(Column.of(new String[] {"b", "a"})));
    assertEquals(vector(FLOAT, 3), found.type());
    assertArrayEquals(new float[] {9, 9, 9, 1, 2, 3}, found.toArray(9));
    assertEquals(
        "v\nVECTOR(FLOAT, 3)\nnull\n[1.0, 2.0, 3.0]\n(2 rows)", Frame.of("v", found).toString());
    assertRefused(
        "4 numbers, which make no whole vectors of 3", () -> map.put(new String[1], new float[4]));
    assertRefused("length 1, not 2", () -> map.put(new String[1], new float[6]));
  }

  @Test
  void theLongestVectorsPassThroughAGroupBy() {
    byte[] numbers = new byte[3 << 16];
    numbers[(2 << 16) - 1] = 5;
    Frame rows = Frame.of("key", keys).with("v", Column.of(numbers).asVectors(1 << 16));
    Frame groups = scope.own(GroupBy.run(scope.device, rows, List.of("key"), first("v")));
    assertEquals(
        5, groups.column("first(v)", vector(DataType.BYTE, 1 << 16)).toArray()[(2 << 16) - 1]);
    assertRefused(
        "VECTOR(BYTE, 65536)", () -> GroupBy.run(scope.device, rows, List.of("key"), sum("v")));
  }

  @Test
  void otherValuesMayBeNull() {
    UUID[] uuids = {null, new UUID(1, 2), new UUID(3, 4)};
    Frame values =
        Frame.of("id", Column.of(uuids))
            .with("n", keys.withNulls(new boolean[] {false, true, false}));
    var map = scope.map(INT, values.type());
    map.putIfAbsent(keys, Column.of(values));
    var copy = scope.own(map.copyTo(Device.cpu()));
    Frame found = scope.own(copy.get(Column.of(new int[] {7, 8, 9}))).toArray();
    assertArrayEquals(new UUID[] {null, uuids[1], null}, found.column("id", UUIDS).toArray());
    assertArrayEquals(new int[] {7, -1, -1}, found.column("n", INT).toArray(-1));
    assertEquals(values.type(), scope.own(map.entries()).values().type());

    var flags = scope.map(INT, BOOLEAN);
    flags.put(
        keys,
        Column.of(new boolean[] {false, true, true}).withNulls(new boolean[] {false, true, false}));
    assertArrayEquals(new boolean[] {true, false, true}, scope.own(flags.get(keys)).toArray(false));
  }

  @Test
  void plainNumbersAreFoundAsAColumnToo() {
    var map = scope.map(INT, LONG);
    long[] out = new long[3];
    map.getOrPut(keys, Column.of(new long[] {1, 2, 3}), Column.of(out));
    assertArrayEquals(new long[] {1, 2, 1}, out);
    assertArrayEquals(
        new boolean[] {false, true}, scope.own(map.get(Column.of(new int[] {8, 9}))).nulls());
    assertRefused("overlaps", () -> map.getOrPut(keys, Column.of(out), Column.of(out)));
  }

  @Test
  void whatMakesNoSenseForATypeIsRefused() {
    assertRefused("not STRING", () -> vector(STRING, 2));
    assertRefused("not VECTOR(INT, 3)", () -> keys.asVectors(3).asVectors(1));
    assertRefused("1 to 65536", () -> vector(INT, 0));
    assertRefused("VECTOR(INT, 2)", () -> BulkSet.create(scope.device, vector(INT, 2)));
    assertRefused("null", () -> keys.withNulls(new boolean[] {true, false, false}).asVectors(3));
    assertNotEquals(vector(INT, 2), vector(INT, 3));
    var texts = scope.map(INT, STRING);
    assertRefused("merge needs", () -> texts.merge(new int[1], new String[1], Merge.MAX));
    assertRefused("missing", () -> texts.get(new int[1], 0));
    var bytes = scope.map(INT, vector(DataType.BYTE, 1));
    assertRefused(
        "null",
        () ->
            bytes.put(
                keys,
                Column.of(new byte[3]).asVectors(1).withNulls(new boolean[] {false, false, true})));
    assertFails(
        ArithmeticException.class,
        "the key 7",
        () -> bytes.merge(new int[] {7, 7}, new byte[] {100, 28}, Merge.SUM));
    assertEquals(0, bytes.size());
  }
}
