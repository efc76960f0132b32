package jcuhash.tests.containers;

import static jcuhash.DataType.DOUBLE;
import static jcuhash.DataType.FLOAT;
import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.tests.fixtures.Numbers.assertElements;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.Merge;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Values at the edges of their types. */
class MergeTest {
  private static final double[] EDGES = {
    Double.NaN,
    Double.longBitsToDouble(-1),
    Double.NEGATIVE_INFINITY,
    Double.POSITIVE_INFINITY,
    -0.0,
    0.0,
    -1.5,
    2.25,
    Double.MIN_VALUE,
    -Float.MIN_VALUE,
    Float.MAX_VALUE,
    -Double.MAX_VALUE
  };

  @AutoClose private final Scope scope = new Scope();

  /** Each pair of edges is one key's two rows. Two terms have one sum, in any order. */
  @ParameterizedTest
  @EnumSource
  void floatingPointFollowsJava(Merge how) {
    DoubleBinaryOperator rule =
        switch (how) {
          case SUM, WRAPPING_SUM -> Double::sum;
          case MIN -> Math::min;
          case MAX -> Math::max;
        };
    int pairs = EDGES.length * EDGES.length;
    int[] keys = IntStream.range(0, 2 * pairs).map(row -> row % pairs).toArray();
    double[] doubles = new double[2 * pairs];
    float[] floats = new float[2 * pairs];
    double[] mergedDoubles = new double[pairs];
    float[] mergedFloats = new float[pairs];
    for (int key = 0; key < pairs; key++) {
      doubles[key] = EDGES[key / EDGES.length];
      doubles[pairs + key] = EDGES[key % EDGES.length];
      floats[key] = (float) doubles[key];
      floats[pairs + key] = (float) doubles[pairs + key];
      mergedDoubles[key] = rule.applyAsDouble(doubles[key], doubles[pairs + key]);
      mergedFloats[key] = (float) rule.applyAsDouble(floats[key], floats[pairs + key]);
    }
    assertMerges(how, keys, Column.of(doubles), mergedDoubles);
    assertMerges(how, keys, Column.of(floats), mergedFloats);
  }

  /** The rows come in one batch, and then in two. */
  private <V> void assertMerges(Merge how, int[] keys, Column<V> values, V expected) {
    int half = keys.length / 2;
    for (int rows : new int[] {keys.length, half}) {
      BulkMap<int[], V> map = scope.map(INT, values.type());
      for (int from = 0; from < keys.length; from += rows) {
        map.merge(Column.of(keys).slice(from, rows), values.slice(from, rows), how);
      }
      assertElements(expected, map.get(Arrays.copyOf(keys, half), 7));
    }
  }

  @Test
  void wrappingSumsWrapAndIntegersCompareWithTheirSign() {
    int[] keys = {1, 2, 1, 2};
    Column<int[]> ints = Column.of(new int[] {Integer.MAX_VALUE, Integer.MIN_VALUE, 1, -1});
    assertMerges(Merge.WRAPPING_SUM, keys, ints, new int[] {Integer.MIN_VALUE, Integer.MAX_VALUE});
    assertMerges(Merge.MIN, keys, ints, new int[] {1, Integer.MIN_VALUE});
    assertMerges(Merge.MAX, keys, ints, new int[] {Integer.MAX_VALUE, -1});
    Column<long[]> longs = Column.of(new long[] {Long.MAX_VALUE, Long.MIN_VALUE, 1, -1});
    assertMerges(Merge.WRAPPING_SUM, keys, longs, new long[] {Long.MIN_VALUE, Long.MAX_VALUE});
    assertMerges(Merge.MIN, keys, longs, new long[] {1, Long.MIN_VALUE});
    assertMerges(Merge.MAX, keys, longs, new long[] {Long.MAX_VALUE, -1});
  }

  @Test
  void putAndMissingKeepEveryBit() {
    BulkMap<int[], double[]> map = scope.map(INT, DOUBLE);
    int[] keys = IntStream.range(0, EDGES.length).toArray();
    map.put(keys, EDGES);
    double[] stored = map.get(keys, 0);
    for (int key : keys) {
      long bits = Double.doubleToRawLongBits(EDGES[key]);
      assertEquals(bits, Double.doubleToRawLongBits(stored[key]));
      assertEquals(bits, Double.doubleToRawLongBits(map.get(new int[] {-1}, EDGES[key])[0]));
    }
    assertArrayEquals(new float[] {0.1f}, scope.map(INT, FLOAT).get(new int[1], 0.1));
  }

  @Test
  void missingMustFitAnIntegerTypeExactly() {
    BulkMap<int[], int[]> ints = scope.map(INT, INT);
    BulkMap<int[], long[]> longs = scope.map(INT, LONG);
    int[] key = {1};
    for (Number fits :
        List.of((byte) -3, -3L, -3f, -3.0, new BigDecimal("-3.00"), new AtomicLong(-3))) {
      assertEquals(-3, ints.get(key, fits)[0]);
      assertEquals(-3, longs.get(key, fits)[0]);
    }
    for (Number wide :
        List.of(1L << 31, Long.MAX_VALUE, -0x1p63, BigInteger.valueOf(Long.MIN_VALUE))) {
      assertRefused("missing", () -> ints.get(key, wide));
      assertEquals(wide.longValue(), longs.get(key, wide)[0]);
    }
    for (Number unfit :
        List.of(
            0.5,
            Double.NaN,
            Float.NEGATIVE_INFINITY,
            0x1p63,
            BigInteger.ONE.shiftLeft(64),
            new BigDecimal("1.00000000000000000001"),
            new BigDecimal("1e999999999"))) {
      assertRefused("missing", () -> ints.get(key, unfit));
      assertRefused("missing", () -> longs.get(Column.of(key), unfit, Column.of(new long[1])));
    }
  }
}
