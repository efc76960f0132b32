package jcuhash.tests.jcudpp;

import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_ILLEGAL_CONFIGURATION;
import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.cudppDestroy;
import static jcuda.jcudpp.JCudpp.cudppDestroyHashTable;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuda.jcudpp.JCudpp.cudppMultivalueHashGetAllValues;
import static jcuda.jcudpp.JCudpp.cudppMultivalueHashGetValuesSize;
import static jcuda.runtime.JCuda.cudaFree;
import static jcuda.runtime.JCuda.cudaMemcpy;
import static jcuda.runtime.cudaError.cudaErrorInvalidValue;
import static jcuda.runtime.cudaError.cudaSuccess;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.util.List;
import java.util.function.IntSupplier;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuhash.tests.fixtures.TableType;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class MultivalueTableTest {
  private static final int[] KEYS = {-1, 5, 0x80000000, 5, 3, 5};
  private static final int[] VALUES = {10, 13, 20, 11, 30, 13};
  private static final int[] ALL_VALUES = {30, 13, 11, 13, 20, 10};

  @AutoClose private final Workbench bench = new Workbench();
  private final CUDPPHandle table = bench.table(TableType.MULTIVALUE, 6, 2f);
  private final Pointer keys = bench.upload(KEYS);
  private final Pointer values = bench.upload(VALUES);

  MultivalueTableTest() {
    assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, keys, values, KEYS.length));
  }

  @Test
  void runsAreInUnsignedKeyOrderAndEachInInputOrder() {
    assertEquals(6, Workbench.valuesSize(table));
    assertArrayEquals(ALL_VALUES, Workbench.download(Workbench.allValues(table), 6));
    assertArrayEquals(
        new int[] {0, 1, 0, 0, 1, 3, 4, 1, 5, 1},
        bench.retrieve(TableType.MULTIVALUE, table, 3, 4, 5, 0x80000000, -1));
  }

  @Test
  void answersNeedOnlyTheAlignmentOfAnInt() {
    Pointer out = bench.upload(9, 9, 9, 9, 9, 9);
    assertEquals(CUDPP_SUCCESS, cudppHashRetrieve(table, keys, out.withByteOffset(4), 2));
    assertArrayEquals(new int[] {9, 5, 1, 1, 3, 9}, Workbench.download(out, 6));
  }

  @Test
  void theArrayOfAnEmptyTableIsNull() {
    assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, keys, values, 0));
    for (CUDPPHandle empty : List.of(table, bench.table(TableType.MULTIVALUE, 6, 2f))) {
      Pointer all = keys.withByteOffset(4);
      assertEquals(CUDPP_SUCCESS, cudppMultivalueHashGetAllValues(empty, all));
      assertEquals(new Pointer().toString(), all.toString());
      assertEquals(0, Workbench.valuesSize(empty));
    }
  }

  @Test
  void theArrayReplacesWhateverThePointerHeld() {
    for (Pointer all : List.of(keys.withByteOffset(8), Pointer.to(new int[1]))) {
      assertEquals(CUDPP_SUCCESS, cudppMultivalueHashGetAllValues(table, all));
      assertArrayEquals(new int[] {13, 11, 13}, Workbench.download(all.withByteOffset(4), 3));
    }
  }

  @Test
  void theArrayOutlastsEverythingButAnInsert() {
    Pointer all = Workbench.allValues(table);
    assertEquals(cudaErrorInvalidValue, cudaFree(all));
    assertEquals(cudaSuccess, cudaFree(values));
    assertEquals(CUDPP_ERROR_ILLEGAL_CONFIGURATION, cudppHashInsert(table, keys, values, 6));
    bench.retrieve(TableType.MULTIVALUE, table, KEYS);
    bench.insert(bench.table(TableType.MULTIVALUE, 6, 2f), VALUES, KEYS);
    assertEquals(CUDPP_SUCCESS, cudppDestroy(bench.library));
    assertEquals(all, Workbench.allValues(table));
    assertArrayEquals(ALL_VALUES, Workbench.download(all, 6));
  }

  @Test
  void theArrayIsDeviceMemoryForOtherTables() {
    CUDPPHandle other = bench.table(6, 2f);
    assertEquals(CUDPP_SUCCESS, cudppHashInsert(other, Workbench.allValues(table), keys, 6));
    assertArrayEquals(new int[] {-1, 3}, bench.retrieve(other, 30, 20));
  }

  @Test
  void theArrayMayBeTheInputThatReplacesIt() {
    assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, keys, Workbench.allValues(table), 6));
    TableType.MULTIVALUE.assertHolds(bench, table, KEYS, ALL_VALUES, KEYS);
  }

  @Test
  void aStaleArrayIsAnErrorOnTheCpu() {
    assumeFalse(Workbench.onGpu(), "skipped: on a GPU the table may use the same memory again");
    Pointer out = Pointer.to(new int[1]);
    Pointer replaced = Workbench.allValues(table);
    assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, keys, values, 6));
    assertEquals(cudaErrorInvalidValue, cudaMemcpy(out, replaced, 4, cudaMemcpyDeviceToHost));
    Pointer destroyed = Workbench.allValues(table);
    assertEquals(CUDPP_SUCCESS, cudppDestroyHashTable(bench.library, table));
    assertEquals(cudaErrorInvalidValue, cudaMemcpy(out, destroyed, 4, cudaMemcpyDeviceToHost));
  }

  @Test
  void aRefusedCallChangesNothing() {
    List<IntSupplier> calls =
        List.of(
            () -> cudppHashInsert(table, keys, new Pointer(), 1),
            () -> cudppHashInsert(table, keys, values.withByteOffset(4), 6),
            () -> cudppHashRetrieve(table, keys, keys, 1),
            // Only the second half of the answers is too much, or lies on the keys.
            () -> cudppHashRetrieve(table, keys, values, 4),
            () -> cudppHashRetrieve(table, keys.withByteOffset(8), keys, 2),
            () -> cudppHashRetrieve(table, keys, values, Long.MAX_VALUE),
            () -> cudppMultivalueHashGetValuesSize(table, new int[0]));
    calls.forEach(call -> assertEquals(CUDPP_ERROR_ILLEGAL_CONFIGURATION, call.getAsInt()));
    assertArrayEquals(KEYS, Workbench.download(keys, 6));
    assertArrayEquals(VALUES, Workbench.download(values, 6));
    TableType.MULTIVALUE.assertHolds(bench, table, KEYS, VALUES, KEYS);
  }
}
