package jcuhash.tests.jcudpp;

import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.CUDPP_HASH_KEY_NOT_FOUND;
import static jcuda.jcudpp.JCudpp.cudppDestroy;
import static jcuda.jcudpp.JCudpp.cudppDestroyHashTable;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuda.runtime.JCuda.cudaDeviceSynchronize;
import static jcuda.runtime.JCuda.cudaFreeHost;
import static jcuda.runtime.JCuda.cudaMallocHost;
import static jcuda.runtime.cudaError.cudaSuccess;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPResult;
import jcuhash.tests.fixtures.TableType;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BasicTableTest {
  private static final int ABSENT = CUDPP_HASH_KEY_NOT_FOUND;

  @AutoClose private final Workbench bench = new Workbench();

  @ParameterizedTest(name = "{0} rows of {1} possible keys at space usage {2}")
  @CsvSource({
    "1, 1, 1.02",
    "1000, 100, 2",
    "37500, 7500, 1.25",
    "200000, 1, 1.25",
    "300000, 1000000000, 1.02",
    "1000000, 1500000, 1.25"
  })
  void agreesWithHashMap(int rows, int possibleKeys, float spaceUsage) {
    Random random = new Random(rows);
    // An odd factor spreads the keys over all 32 bits and keeps them distinct.
    int[] keys = random.ints(rows, 0, possibleKeys).map(key -> key * 0x9E3779B1).toArray();
    int[] values = random.ints(rows).toArray();
    CUDPPHandle table = bench.table(rows, spaceUsage);
    bench.insert(table, keys, values);

    int[] queries = IntStream.concat(Arrays.stream(keys), random.ints(rows)).toArray();
    TableType.BASIC.assertHolds(bench, table, keys, values, queries);
  }

  @Test
  void pointersMayHaveOffsets() {
    CUDPPHandle table = bench.table(2, 2f);
    Pointer memory = bench.upload(9, 1, 2, 10, 20, 9, 9, 9);
    Pointer keys = memory.withByteOffset(4);
    assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, keys, keys.withByteOffset(8), 2));
    assertEquals(CUDPP_SUCCESS, cudppHashRetrieve(table, keys, memory.withByteOffset(20), 2));
    assertArrayEquals(new int[] {9, 1, 2, 10, 20, 10, 20, 9}, Workbench.download(memory, 8));
  }

  @Test
  void retrievesInPlace() {
    CUDPPHandle table = bench.table(2, 2f);
    bench.insert(table, new int[] {1, 2}, new int[] {2, 1});
    Pointer batch = bench.upload(1, 2, 3);
    assertEquals(CUDPP_SUCCESS, cudppHashRetrieve(table, batch, batch, 3));
    assertArrayEquals(new int[] {2, 1, ABSENT}, Workbench.download(batch, 3));
  }

  @Test
  void acceptsPinnedMemory() {
    CUDPPHandle table = bench.table(2, 2f);
    Pointer pinned = new Pointer();
    assertEquals(cudaSuccess, cudaMallocHost(pinned, 24));
    IntBuffer view = pinned.getByteBuffer().asIntBuffer().put(new int[] {1, 2, 10, 20});
    assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, pinned, pinned.withByteOffset(8), 2));
    assertEquals(CUDPP_SUCCESS, cudppHashRetrieve(table, pinned, Pointer.toBuffer(view), 2));
    assertEquals(cudaSuccess, cudaDeviceSynchronize());
    assertEquals(IntBuffer.wrap(new int[] {10, 20}), view);
    assertEquals(cudaSuccess, cudaFreeHost(pinned));
  }

  @Test
  void aTableOutlivesItsLibraryHandle() {
    CUDPPHandle table = bench.table(1, 2f);
    assertEquals(CUDPP_SUCCESS, cudppDestroy(bench.library));
    bench.insert(table, new int[] {1}, new int[] {10});
    assertArrayEquals(new int[] {10}, bench.retrieve(table, 1));
    assertEquals(CUDPP_SUCCESS, cudppDestroyHashTable(bench.library, table));
  }

  @Test
  void describesItself() {
    assertEquals(
        "CUDPPHashTableConfig[type=CUDPP_BASIC_HASH_TABLE,kInputSize=5,space_usage=1.5]",
        Workbench.config(5, 1.5f).toString());
    assertEquals("JCUDPP_INTERNAL_ERROR", CUDPPResult.stringFor(0x80000001));
    assertEquals("INVALID CUDPPResult: 5", CUDPPResult.stringFor(5));
    assertNotEquals(new CUDPPHandle().toString(), bench.library.toString());
  }
}
