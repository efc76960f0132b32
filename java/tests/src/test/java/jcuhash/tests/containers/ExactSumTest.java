package jcuhash.tests.containers;

import static jcuhash.DataType.FLOAT;
import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.Merge.SUM;
import static jcuhash.Merge.WRAPPING_SUM;
import static jcuhash.tests.fixtures.Refusals.assertFails;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.stream.IntStream;
import jcuhash.BulkMap;
import jcuhash.Inserted;
import jcuhash.Options;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** A sum is exact, or throws and changes nothing. */
class ExactSumTest {
  private static final int KEY = 4711;
  private static final int[] TWICE = {KEY, KEY};

  /** More than the library takes from an array at a time, and more than a float can count. */
  private static final int MANY_ROWS = 20_000_000;

  @AutoClose private final Scope scope = new Scope();

  private static void assertOverflows(Executable call) {
    assertFails(ArithmeticException.class, Integer.toString(KEY), call);
  }

  @Test
  void aTotalThatDoesNotFitThrowsWithItsKey() {
    BulkMap<int[], int[]> ints = scope.map(INT, INT);
    BulkMap<int[], long[]> longs = scope.map(INT, LONG);
    assertOverflows(() -> ints.merge(TWICE, new int[] {1_100_000_000, 1_100_000_000}, SUM));
    assertOverflows(() -> ints.merge(TWICE, new int[] {Integer.MIN_VALUE, -1}, SUM));
    assertOverflows(() -> longs.merge(TWICE, new long[] {Long.MAX_VALUE, 1}, SUM));
    assertOverflows(() -> longs.merge(TWICE, new long[] {Long.MIN_VALUE, Long.MIN_VALUE}, SUM));
    assertEquals(0, ints.size() + longs.size());
  }

  @Test
  void theStoredValueCounts() {
    BulkMap<int[], int[]> map = scope.map(INT, INT);
    map.put(new int[] {KEY}, new int[] {Integer.MAX_VALUE - 1});
    assertOverflows(() -> map.increment(TWICE));
    assertOverflows(() -> map.merge(TWICE, new int[] {1, 1}, SUM));
    map.increment(new int[] {KEY});
    assertEquals(Integer.MAX_VALUE, map.get(TWICE, 0)[0]);
    // These rows alone would not fit.
    map.merge(TWICE, new int[] {-Integer.MAX_VALUE, Integer.MIN_VALUE}, SUM);
    assertEquals(Integer.MIN_VALUE, map.get(TWICE, 0)[0]);
  }

  @Test
  void onlyTheTotalAfterTheCallMustFit() {
    BulkMap<int[], long[]> longs = scope.map(INT, LONG);
    long most = Long.MAX_VALUE;
    longs.merge(new int[5], new long[] {most, most, 5, -most, -most}, SUM);
    assertEquals(5, longs.get(new int[1], 0)[0]);

    BulkMap<int[], int[]> ints = scope.map(INT, INT);
    int[] values = new int[MANY_ROWS];
    Arrays.setAll(values, row -> row < MANY_ROWS / 2 ? 1000 : -999);
    ints.merge(new int[MANY_ROWS], values, SUM);
    assertEquals(MANY_ROWS / 2, ints.get(new int[1], 0)[0]);
  }

  @Test
  void aKeyThatAFullTableTurnsAwayHasNoTotal() {
    BulkMap<int[], int[]> map = scope.map(INT, INT, Options.defaults().fixedCapacity());
    map.increment(IntStream.range(0, (int) map.capacity()).toArray());
    int[] values = {Integer.MAX_VALUE, Integer.MAX_VALUE, 1};
    assertEquals(new Inserted(0, 1, 2), map.merge(new int[] {KEY, KEY, 0}, values, SUM));
    assertArrayEquals(new int[] {-1, 2}, map.get(new int[] {KEY, 0}, -1));
  }

  @Test
  void floatsAreAddedAsDoublesAndRoundedOnce() {
    float[] ones = new float[MANY_ROWS];
    Arrays.fill(ones, 1);
    BulkMap<int[], float[]> map = scope.map(INT, FLOAT);
    int[] keys = new int[MANY_ROWS];
    map.merge(keys, ones, SUM);
    map.merge(keys, ones, WRAPPING_SUM);
    map.increment(keys);
    assertEquals(3f * MANY_ROWS, map.get(new int[1], 0)[0]);

    map.put(new int[] {KEY}, new float[] {0x1p24f});
    map.increment(TWICE);
    assertEquals(0x1p24f + 2, map.get(TWICE, 0)[0]);
  }

  @Test
  void aCallThatThrowsChangesNothingAndCanBeRepeated() {
    BulkMap<int[], int[]> map = scope.map(INT, INT);
    map.put(new int[] {0, KEY}, new int[] {7, Integer.MAX_VALUE});
    // Only the last row overflows, after the others have made the map grow.
    int[] keys = new int[MANY_ROWS];
    Arrays.setAll(keys, row -> row == MANY_ROWS - 1 ? KEY : row % 1000);
    assertOverflows(() -> map.increment(keys));
    assertRefused("values", () -> map.merge(keys, new int[1], SUM));
    assertEquals(2, map.size());
    assertArrayEquals(new int[] {7, -1, Integer.MAX_VALUE}, map.get(new int[] {0, 1, KEY}, -1));

    map.remove(new int[] {KEY});
    map.increment(keys);
    int rowsPerKey = MANY_ROWS / 1000;
    assertArrayEquals(new int[] {7 + rowsPerKey, rowsPerKey, 1}, map.get(new int[] {0, 1, KEY}, 0));
  }
}
