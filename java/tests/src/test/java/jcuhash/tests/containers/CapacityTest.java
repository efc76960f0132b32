package jcuhash.tests.containers;

import static jcuhash.DataType.INT;
import static jcuhash.tests.fixtures.Numbers.range;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import jcuhash.BulkMap;
import jcuhash.Device;
import jcuhash.Inserted;
import jcuhash.Options;
import jcuhash.Statistics;
import jcuhash.tests.fixtures.Kind;
import jcuhash.tests.fixtures.Numbers;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Sizing, growth, fixed capacities and copies. */
class CapacityTest {
  private static final String MUTABLE = "jcuhash.tests.fixtures.Kind#mutable";

  @AutoClose private final Scope scope = new Scope();

  @ParameterizedTest
  @MethodSource(MUTABLE)
  void theCapacityIsExactAndThatManyKeysFit(Kind kind) {
    for (int keys : new int[] {0, 11, 128, 129, 10_007}) {
      Kind.Table rehashed = kind.create(scope, Options.defaults());
      rehashed.call("rehash", keys);
      for (Kind.Table table : List.of(kind.create(scope, sized(keys)), rehashed)) {
        int capacity = Math.max(keys, 128);
        assertEquals(capacity, table.capacity());
        assertEquals(new Inserted(capacity, 0, 0), table.add(range(0, capacity)));
        assertEquals(new Inserted(0, capacity, 0), table.add(range(0, capacity)));
        assertEquals(capacity, table.capacity());
        assertEquals(new Inserted(1, 0, 0), table.add(-5));
        assertTrue(table.capacity() > capacity);
      }
    }
  }

  @ParameterizedTest
  @MethodSource(MUTABLE)
  void rehashShrinksToTheSizeOr128AndClearEmpties(Kind kind) {
    for (int size : new int[] {4, 500}) {
      Kind.Table table = kind.create(scope, sized(100_000), range(0, size));
      List<Object> answers = table.answers(range(-5, 600));
      long bytes = table.bytes();
      table.call("rehash", 0);
      assertEquals(Math.max(size, 128), table.capacity());
      assertTrue(table.bytes() < bytes);
      assertEquals(size, table.size());
      assertEquals(answers, table.answers(range(-5, 600)));
      table.call("clear");
      assertEquals(0, table.size());
      assertEquals(Math.max(size, 128), table.capacity());
      assertEquals(table.answers(-5), table.answers(2));
      assertEquals(new Inserted(1, 0, 0), table.add(2));
    }
  }

  @ParameterizedTest
  @MethodSource(MUTABLE)
  void aFixedTableAdmitsTheFirstKeysAndStillAnswers(Kind kind) {
    Kind.Table table = kind.create(scope, sized(10_000).fixedCapacity());
    assertEquals(new Inserted(10_000, 0, 10_000), table.add(range(0, 20_000)));
    assertEquals(new Inserted(0, 2, 3), table.add(-1, 5, -1, 5, 10_000));
    assertEquals(10_000, table.capacity());
    Kind.Table admitted = kind.create(scope, Options.defaults(), range(0, 10_000));
    assertEquals(admitted.answers(range(-1, 20_001)), table.answers(range(-1, 20_001)));
    table.call("rehash", 10_001);
    assertEquals(new Inserted(1, 1, 1), table.add(-7, -8, -7));
  }

  /**
   * Each key comes 100 times, in a row or far apart. A small table is enlarged until all are in.
   */
  @ParameterizedTest
  @CsvSource({"true, 100000", "false, 100000", "true, 0", "false, 0"})
  void repeatedKeysGoInOnceAndComeOutOnce(boolean near, int capacity) {
    int[] rows = IntStream.range(0, 90_000).toArray();
    int[] keys = Arrays.stream(rows).map(row -> near ? row / 100 : row % 900).toArray();
    BulkMap<int[], int[]> map = scope.map(INT, INT, sized(capacity).fixedCapacity());
    for (long failed; (failed = map.putIfAbsent(keys, rows).failed()) > 0; ) {
      assertEquals(100 * (900 - map.capacity()), failed);
      map.rehash(map.capacity() * 3 / 2);
    }
    assertEquals(900, map.size());
    assertArrayEquals(
        Arrays.stream(rows).map(key -> key >= 900 ? -1 : near ? 100 * key : key).toArray(),
        map.get(rows, -1));
    assertEquals(900, map.remove(keys));
    assertEquals(0, map.size());
    assertArrayEquals(new boolean[keys.length], map.contains(keys));
  }

  @ParameterizedTest
  @MethodSource(MUTABLE)
  void repeatsDoNotGrowATableByTheirNumber(Kind kind) {
    Kind.Table table = kind.create(scope, Options.defaults());
    long[] keys = LongStream.range(0, 500_000).map(row -> row % 100).toArray();
    assertEquals(new Inserted(100, 499_900, 0), table.add(keys));
    assertEquals(128, table.capacity());
  }

  @ParameterizedTest
  @EnumSource
  void aCopyToTheHostAndBackHasTheSameContents(Kind kind) {
    for (int size : new int[] {0, 10_000}) {
      Kind.Table table = kind.create(scope, sized(size), Numbers.keys(new Random(1), size, 9000));
      long[] queries = Numbers.keys(new Random(2), 10_000, 12_000);
      List<Object> answers = table.answers(queries);
      long keys = table.size();
      Kind.Table onHost = scope.own(table.copyTo(Device.cpu()));
      table.close();
      Kind.Table back = scope.own(onHost.copyTo(scope.device));
      assertEquals(Device.cpu(), onHost.call("device"));
      assertEquals(scope.device, back.call("device"));
      for (Kind.Table copy : List.of(onHost, back)) {
        assertEquals(keys, copy.size());
        assertEquals(answers, copy.answers(queries));
      }
    }
  }

  @ParameterizedTest
  @MethodSource(MUTABLE)
  void aCopyKeepsCapacityAndOptionsAndIsIndependent(Kind kind) {
    Kind.Table table = kind.create(scope, Options.defaults().fixedCapacity().spaceUsage(40), 1, 2);
    table.call("rehash", 5000);
    Kind.Table copy = scope.own(scope.own(table.copyTo(Device.cpu())).copyTo(scope.device));
    assertEquals(5000, copy.capacity());
    assertTrue(copy.bytes() >= 5000 * 40 * Long.BYTES);
    assertEquals(new Inserted(4998, 2, 1000), copy.add(range(0, 6000)));
    assertEquals(2, table.size());
  }

  @ParameterizedTest
  @MethodSource(MUTABLE)
  void statisticsCountEachKeyAmongItsBucketsAndTheStash(Kind kind) {
    for (int functions = 2; functions <= 5; functions++) {
      Options options = sized(20_000).spaceUsage(1.02).hashFunctions(functions);
      Statistics statistics = kind.create(scope, options, range(0, 20_000)).call("statistics");
      long[] histogram = statistics.probeHistogram();
      assertEquals(functions + 1, histogram.length);
      assertEquals(20_000, Arrays.stream(histogram).sum());
      assertEquals(histogram[functions], statistics.stashSize());
      assertTrue(statistics.buildAttempts() >= 1);
    }
  }

  @Test
  void optionsAreImmutableValues() {
    Options defaults = Options.defaults();
    Options all = defaults.expectedSize(9).fixedCapacity().seed(0).spaceUsage(2).hashFunctions(3);
    assertEquals(
        "Options[expectedSize=9, fixedCapacity, seed=0, spaceUsage=2.0, hashFunctions=3]",
        all.toString());
    assertEquals("Options[]", defaults.toString());
    Options same = defaults.hashFunctions(3).spaceUsage(2).seed(0).fixedCapacity().expectedSize(9);
    assertEquals(all, same);
    assertEquals(all.hashCode(), same.hashCode());
    assertNotEquals(all, all.seed(1));
  }

  private static Options sized(long keys) {
    return Options.defaults().expectedSize(keys);
  }
}
