package jcuhash.tests.jcudpp;

import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_INSUFFICIENT_RESOURCES;
import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuda.jcudpp.JCudpp.cudppHashTable;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuhash.tests.fixtures.TableType;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What holds for all three types of table, with the inputs on which other hash tables have failed.
 */
@ParameterizedClass
@EnumSource(TableType.class)
class EveryTypeTest {
  private static final int[] NONE = {};

  @Parameter private TableType type;
  @AutoClose private final Workbench bench = new Workbench();

  @ParameterizedTest(name = "multiplicity {0} at space usage {1}")
  @CsvSource({"1, 1.05", "2, 1.15", "16, 1.25", "256, 1.5", "2048, 2"})
  void randomKeys(int multiplicity, float spaceUsage) {
    int rows = 100_000;
    // An odd factor spreads the keys over all 32 bits and keeps them distinct.
    IntStream keys =
        new Random(multiplicity).ints(rows, 0, rows / multiplicity).map(key -> key * 0x9E3779B1);
    insertAndCheck(bench.table(type, rows, spaceUsage), keys);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 11, 22})
  void keysThatDifferOnlyInTenBitsFrom(int lowestBit) {
    insertAndCheck(bench.table(type, 1024, 2f), IntStream.range(0, 1024).map(i -> i << lowestBit));
  }

  @Test
  void allOnesIsAKeyLikeAnyOther() {
    CUDPPHandle table = bench.table(type, 16, 1.5f);
    insertAndCheck(table, IntStream.range(-1, 15));
    insertAndCheck(table, IntStream.range(0, 15));
  }

  @Test
  void keysThatSeveralThreadsInsertAtOnce() {
    insertAndCheck(bench.table(type, 37_500, 1.25f), IntStream.range(0, 37_500).map(i -> i % 7500));
  }

  @Test
  void oneKeyAMillionTimes() {
    insertAndCheck(
        bench.table(type, 1_000_000, 1.25f), IntStream.generate(() -> 7).limit(1_000_000));
  }

  @Test
  void everySmallTableHoldsItsWholeSize() {
    for (int size = 1; size <= 300; size++) {
      insertAndCheck(bench.table(type, size, 1.05f), IntStream.range(size, 2 * size));
    }
  }

  @Test
  void aSecondInsertReplacesTheContents() {
    CUDPPHandle table = bench.table(type, 10, 1.5f);
    insertAndCheck(table, IntStream.of(1, 2, 2, 4));
    insertAndCheck(table, IntStream.of(2, 3));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1000})
  void aNewTableFindsNothingAndGrowsAsNeeded(int inputSize) {
    CUDPPHandle table = bench.table(type, inputSize, 1.05f);
    type.assertHolds(bench, table, NONE, NONE, new int[] {0, 1, -1});
    insertAndCheck(table, IntStream.range(0, 50_000).map(i -> i * 2048));
  }

  @Test
  void anEmptyBatchSucceedsWhateverThePointersHold() {
    CUDPPHandle table = bench.table(type, 10, 1.5f);
    Pointer out = bench.upload(7);
    for (Pointer any :
        List.of(new Pointer(), Pointer.to(new int[1]), out.withByteOffset(4097), out)) {
      bench.insert(table, new int[] {7}, new int[] {70});
      assertEquals(CUDPP_SUCCESS, cudppHashRetrieve(table, any, any, 0));
      assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, any, any, 0));
      type.assertHolds(bench, table, NONE, NONE, new int[] {7});
    }
    assertArrayEquals(new int[] {7}, Workbench.download(out, 1));
  }

  @Test
  void aSmallTableWorksAfterOneBeyondTheMemory() {
    CUDPPHashTableConfig huge = Workbench.config(type, 2_000_000_000, 100f);
    assertEquals(
        CUDPP_ERROR_INSUFFICIENT_RESOURCES, cudppHashTable(bench.library, new CUDPPHandle(), huge));
    insertAndCheck(bench.table(type, 10, 1.5f), IntStream.range(0, 10));
  }

  /** Asks for each key and for both its neighbours, which are mostly absent. */
  private void insertAndCheck(CUDPPHandle table, IntStream keyStream) {
    int[] keys = keyStream.toArray();
    int[] values = new Random(keys.length).ints(keys.length).toArray();
    Pointer uploaded = bench.upload(keys);
    assertEquals(
        CUDPP_SUCCESS, cudppHashInsert(table, uploaded, bench.upload(values), keys.length));
    assertArrayEquals(keys, Workbench.download(uploaded, keys.length));
    int[] queries =
        Arrays.stream(keys)
            .distinct()
            .flatMap(key -> IntStream.of(key - 1, key, key + 1))
            .toArray();
    type.assertHolds(bench, table, keys, values, queries);
  }
}
