package jcuhash.tests.jcudpp;

import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_ILLEGAL_CONFIGURATION;
import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuda.runtime.JCuda.cudaMemcpy;
import static jcuda.runtime.JCuda.cudaMemset;
import static jcuda.runtime.cudaError.cudaSuccess;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyHostToDevice;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.Arrays;
import java.util.stream.LongStream;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuhash.tests.fixtures.TableType;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Batches whose rows or bytes do not fit in 32 bits. */
@Tag("slow")
class LongBatchTest {
  private static final int COMMON_KEY = 0x01010101;
  private static final int RARE_KEY = 2;

  /** More rows than a block of threads takes at once. */
  private static final int WINDOW = 1 << 14;

  @AutoClose private final Workbench bench = new Workbench();

  /**
   * A rare key lies at each 2^28th row, the last included. The rows up to each of those are read
   * back.
   */
  @ParameterizedTest(name = "{0} with 2^{1} + 1 queries", quoteTextArguments = false)
  @CsvSource({"BASIC, 30", "MULTIVALUE, 30", "BASIC, 32"})
  void queriesAreRightToTheLastRow(TableType type, int bits) {
    long rows = (1L << bits) + 1;
    int width = type.intsPerAnswer;
    boolean inPlace = width == 1;
    assumeMemoryFor(inPlace ? rows : rows + rows * width);
    CUDPPHandle table = bench.table(type, 2, 2f);
    bench.insert(table, new int[] {COMMON_KEY, RARE_KEY}, new int[] {10, 20});
    int[] window = new int[WINDOW];
    Arrays.fill(window, COMMON_KEY);
    window[WINDOW - 1] = RARE_KEY;
    int[] expected = bench.retrieve(type, table, window);

    Pointer keys = bench.allocate(rows);
    Pointer out = inPlace ? keys : bench.allocate(rows * width);
    assertEquals(cudaSuccess, cudaMemset(keys, COMMON_KEY & 0xFF, 4 * rows));
    Pointer rare = Pointer.to(new int[] {RARE_KEY});
    long[] rareRows =
        LongStream.iterate(1L << 28, row -> row < rows, row -> row + (1L << 28)).toArray();
    for (long row : rareRows) {
      assertEquals(
          cudaSuccess, cudaMemcpy(keys.withByteOffset(4 * row), rare, 4, cudaMemcpyHostToDevice));
    }
    assertEquals(CUDPP_SUCCESS, cudppHashRetrieve(table, keys, out, rows));
    for (long row : rareRows) {
      Pointer answers = out.withByteOffset(4L * width * (row + 1 - WINDOW));
      assertArrayEquals(expected, Workbench.download(answers, expected.length), "up to row " + row);
    }
  }

  @Test
  void aMultivalueTableRefusesMorePairsThanAnIntCounts() {
    long rows = 1L << 31;
    assumeMemoryFor(rows);
    CUDPPHandle table = bench.table(TableType.MULTIVALUE, 1, 2f);
    int[] pair = {1};
    bench.insert(table, pair, pair);
    Pointer many = bench.allocate(rows);
    assertEquals(CUDPP_ERROR_ILLEGAL_CONFIGURATION, cudppHashInsert(table, many, many, rows));
    TableType.MULTIVALUE.assertHolds(bench, table, pair, pair, pair);
  }

  /** Leaves as much again to the library and to other programs. */
  private static void assumeMemoryFor(long ints) {
    long wanted = 2 * 4 * ints;
    assumeTrue(
        Workbench.freeBytes() >= wanted,
        "skipped: it needs " + (wanted >> 30) + " GiB of free device memory");
  }
}
