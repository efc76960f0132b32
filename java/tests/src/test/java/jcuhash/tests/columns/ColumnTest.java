package jcuhash.tests.columns;

import static jcuhash.DataType.BOOLEAN;
import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.tests.fixtures.Numbers.array;
import static jcuhash.tests.fixtures.Numbers.assertElements;
import static jcuhash.tests.fixtures.Numbers.range;
import static jcuhash.tests.fixtures.Refusals.assertClosed;
import static jcuhash.tests.fixtures.Refusals.assertFails;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import jcuhash.BulkMap;
import jcuhash.BulkMultimap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Entries;
import jcuhash.KeyIndex;
import jcuhash.Matches;
import jcuhash.Options;
import jcuhash.tests.fixtures.Numbers;
import jcuhash.tests.fixtures.Place;
import jcuhash.tests.fixtures.Scope;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class ColumnTest {
  @AutoClose private final Scope scope = new Scope();

  @Test
  void aViewOfAnArraySharesItsElementsAndToArrayDoesNot() {
    int[] array = {1, 2, 3};
    Column<int[]> view = Column.of(array);
    array[0] = 7;
    view.slice(1, 2).slice(1, 1).copyFrom(Column.of(new int[] {9}));
    assertArrayEquals(new int[] {7, 2, 9}, array);
    assertArrayEquals(array, view.toArray());
    assertNotSame(array, view.toArray());
  }

  @Test
  void aBufferGivesItsPositionToItsLimitAndNeverMoves() {
    for (IntBuffer buffer : List.of(IntBuffer.allocate(9).slice(2, 5), direct(20).asIntBuffer())) {
      buffer.put(new int[] {1, 2, 3, 4, 5}).position(1).limit(4);
      Column<int[]> column = Column.of(buffer);
      assertArrayEquals(new int[] {2, 3, 4}, column.toArray());
      column.copyFrom(Column.of(new int[] {6, 7, 8}));
      assertEquals(List.of(1, 4), List.of(buffer.position(), buffer.limit()));
      assertEquals(IntBuffer.wrap(new int[] {1, 6, 7, 8, 5}), buffer.clear());
      assertArrayEquals(new int[] {6, 7, 8}, column.toArray());
    }
  }

  @Test
  void aBufferInForeignByteOrderIsRefused() {
    boolean little = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN;
    for (ByteBuffer bytes : List.of(ByteBuffer.allocate(8), direct(8))) {
      bytes.order(little ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
      assertRefused("byte order", () -> Column.of(bytes.asIntBuffer()));
      assertRefused("byte order", () -> Column.of(bytes.asLongBuffer()));
      assertRefused("byte order", () -> Column.of(bytes.asFloatBuffer()));
      assertRefused("byte order", () -> Column.of(bytes.asDoubleBuffer()));
    }
  }

  @Test
  void aMisalignedDirectBufferIsRefused() {
    Column<int[]> column = Column.of(direct(9).position(1).asIntBuffer());
    assertRefused("not a multiple of 4", column::toArray);
  }

  @ParameterizedTest
  @EnumSource(names = {"READ_ONLY_HEAP_BUFFER", "READ_ONLY_DIRECT_BUFFER"})
  void aReadOnlyBufferIsRefusedAsAnOutput(Place place) {
    Column<int[]> out = place.column(scope, INT, 5, 6);
    Column<int[]> keys = Column.of(new int[2]);
    KeyIndex<int[]> index = scope.index(INT, Options.defaults());
    assertRefused("read-only", () -> index.add(keys, out));
    assertRefused("read-only", () -> index.idsOf(keys, out.slice(0, 2)));
    assertRefused("read-only", () -> out.copyFrom(keys));
    assertEquals(0, index.size());
    assertArrayEquals(new int[] {5, 6}, out.toArray());
  }

  @Test
  void anyByteButZeroBecomesTrue() {
    boolean[] flags = Column.of(ByteBuffer.wrap(new byte[] {0, 1, 2, -1})).toArray();
    assertTrue(Arrays.equals(new boolean[] {false, true, true, true}, flags));
  }

  @Test
  void anOutputMayAdjoinAnInputButNotOverlapIt() {
    KeyIndex<int[]> index = scope.index(INT, Options.defaults());
    for (Place place : Place.writable()) {
      Column<int[]> all = place.column(scope, INT, range(0, 8));
      for (int from : new int[] {0, 1, 3}) {
        assertRefused("overlaps", () -> index.idsOf(all.slice(0, 4), all.slice(from, 4)));
        assertRefused("overlaps", () -> index.add(all.slice(from, 4), all.slice(0, 4)));
        assertRefused("overlaps", () -> all.slice(from, 4).copyFrom(all.slice(0, 4)));
      }
      index.idsOf(all.slice(1, 0), all.slice(1, 0));
      index.idsOf(all.slice(0, 4), all.slice(4, 4));
      assertArrayEquals(new int[] {0, 1, 2, 3, -1, -1, -1, -1}, all.toArray());
    }
  }

  @Test
  void anOverlapIsSeenThroughBuffersThatHideTheirArray() {
    BulkMap<int[], int[]> map = scope.map(INT, INT);
    int[] array = new int[8];
    Column<int[]> hidden = Column.of(IntBuffer.wrap(array, 2, 3).slice().asReadOnlyBuffer());
    assertRefused("overlaps", () -> map.get(hidden, 1, Column.of(array).slice(4, 3)));
    map.get(hidden, 1, Column.of(array).slice(5, 3));
    assertArrayEquals(new int[] {0, 0, 0, 0, 0, 1, 1, 1}, array);

    ByteBuffer bytes = ByteBuffer.allocate(12).order(ByteOrder.nativeOrder());
    Column<int[]> keys = Column.of(bytes.asIntBuffer().limit(2));
    assertRefused("overlaps", () -> map.contains(keys, Column.of(bytes.slice(7, 2))));
    map.contains(keys, Column.of(bytes.slice(8, 2)));
  }

  @Test
  void inputsMayBeTheSameArray() {
    BulkMap<int[], int[]> map = scope.map(INT, INT);
    int[] both = {4, 5};
    map.put(both, both);
    assertArrayEquals(both, map.get(both, 0));
  }

  @ParameterizedTest
  @MethodSource("jcuhash.tests.fixtures.Numbers#allTypes")
  <A> void anAllocatedColumnHoldsZeros(DataType<A> type) {
    for (int length : new int[] {0, 1, 1000}) {
      Column<A> column = scope.own(Column.allocate(scope.device, type, length));
      assertSame(type, column.type());
      assertElements(array(type, new long[length]), column);
    }
  }

  @Test
  void onlyMemoryOutsideTheHeapHasAnAddress() {
    for (Place place : Place.values()) {
      Column<long[]> column = place.column(scope, LONG, 1, 2, 3);
      if (place.name().matches(".*(ARRAY|HEAP).*")) {
        assertFails(IllegalStateException.class, "no address", column::address);
      } else {
        assertNotEquals(0, column.address());
        assertEquals(column.address() + 16, column.slice(2, 1).address());
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"-1, 1", "0, -1", "0, 4", "4, 0", "2, 9223372036854775807", "4294967296, 1"})
  void aSliceOutsideTheColumnIsRefused(long from, long length) {
    for (Place place : Place.values()) {
      Column<int[]> column = place.column(scope, INT, 1, 2, 3);
      assertRefused("slice", () -> column.slice(from, length));
    }
  }

  @Test
  void aSliceOfAClosedColumnIsClosed() {
    BulkMap<int[], int[]> map = scope.map(INT, INT);
    for (Place place : List.of(Place.DEVICE, Place.ARRAY, Place.DIRECT_BUFFER)) {
      Column<int[]> column = place.column(scope, INT, 1, 2, 3);
      Column<int[]> slice = column.slice(1, 2).slice(0, 1);
      column.close();
      column.close();
      if (place != Place.DEVICE) {
        assertArrayEquals(new int[] {2}, slice.toArray(), "closing a view closes nothing else");
        slice.close();
      }
      Column<int[]> open = Column.of(new int[1]);
      assertClosed(
          column::toArray,
          slice::toArray,
          slice::address,
          () -> slice.slice(0, 0),
          () -> slice.copyTo(scope.device),
          () -> slice.copyFrom(open),
          () -> open.copyFrom(slice),
          () -> map.put(open, slice),
          () -> map.get(open, 0, slice));
    }
  }

  @Test
  void closingASliceLeavesItsColumn() {
    Column<int[]> column = Place.DEVICE.column(scope, INT, 1, 2, 3);
    column.slice(0, 3).close();
    assertArrayEquals(new int[] {1, 2, 3}, column.toArray());
  }

  @Test
  void resultsAreCopiesThatOutliveTheirTableAndCloseTheirColumns() {
    int[] one = {1};
    BulkMap<int[], int[]> map = scope.map(INT, INT);
    map.put(one, new int[] {2});
    KeyIndex<int[]> index = scope.index(INT, Options.defaults());
    index.add(one);
    var multimap = BulkMultimap.build(scope.device, Column.of(one), Column.of(new int[] {3}));
    Entries<int[], int[]> entries = map.entries();
    Column<int[]> keys = scope.own(index.keys());
    Matches<int[]> matches = multimap.getAll(Column.of(one));
    map.increment(one);
    map.close();
    index.close();
    multimap.close();
    var columns = List.of(entries.keys(), entries.values(), matches.rows(), matches.values(), keys);
    assertEquals(
        "[[1], [2], [0], [3], [1]]", columns.stream().map(Numbers::list).toList().toString());
    entries.close();
    matches.close();
    columns.subList(0, 4).forEach(column -> assertClosed(column::toArray));
  }

  /** The int keys take 4 GiB, and the flags 2 GiB. */
  @Test
  @Tag("slow")
  void lengthsPassWhatAnIntCounts() {
    assumeTrue(
        Workbench.freeBytes() >= 12L << 30, "skipped: it needs 12 GiB of free device memory");
    Column<boolean[]> flags = scope.own(Column.allocate(scope.device, BOOLEAN, (1L << 31) + 1));
    assertEquals((1L << 31) + 1, flags.length());
    assertFails(IllegalStateException.class, "too many for an array", flags::toArray);

    long rows = (1L << 30) + 1;
    Column<int[]> keys = scope.own(Column.allocate(scope.device, INT, rows));
    keys.slice(rows - 1, 1).copyFrom(Column.of(new int[] {7}));
    BulkSet<int[]> set = scope.set(INT, Options.defaults());
    set.add(new int[] {7});
    set.contains(keys, flags.slice(flags.length() - rows, rows));
    assertArrayEquals(new boolean[] {false, true}, flags.slice(flags.length() - 2, 2).toArray());
  }

  private static ByteBuffer direct(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }
}
