package jcuhash.tests.jcudpp;

import static jcuda.jcudpp.CUDPPHashTableType.CUDPP_INVALID_HASH_TABLE;
import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_ILLEGAL_CONFIGURATION;
import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_INSUFFICIENT_RESOURCES;
import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_INVALID_HANDLE;
import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.CUDPP_HASH_KEY_NOT_FOUND;
import static jcuda.jcudpp.JCudpp.cudppCreate;
import static jcuda.jcudpp.JCudpp.cudppDestroy;
import static jcuda.jcudpp.JCudpp.cudppDestroyHashTable;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuda.jcudpp.JCudpp.cudppHashTable;
import static jcuda.jcudpp.JCudpp.cudppMultivalueHashGetAllValues;
import static jcuda.jcudpp.JCudpp.cudppMultivalueHashGetValuesSize;
import static jcuda.runtime.JCuda.cudaFree;
import static jcuda.runtime.JCuda.cudaMalloc;
import static jcuda.runtime.cudaError.cudaSuccess;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import jcuda.CudaException;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuda.jcudpp.CUDPPResult;
import jcuda.jcudpp.JCudpp;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each refusal has the right code, names its cause, and leaves everything as it was. */
class RefusalTest {
  @AutoClose private final Workbench bench = new Workbench();
  private final CUDPPHandle table = bench.table(4, 2f);
  private final Pointer keys = bench.upload(1, 2, 3, 4);
  private final Pointer values = bench.upload(10, 20, 30, 40);

  @BeforeEach
  void fillTheTable() {
    bench.insert(table, new int[] {1, 9}, new int[] {11, 99});
  }

  @AfterEach
  void nothingHasChanged() {
    assertArrayEquals(new int[] {11, CUDPP_HASH_KEY_NOT_FOUND, 99}, bench.retrieve(table, 1, 2, 9));
    assertArrayEquals(new int[] {1, 2, 3, 4}, Workbench.download(keys, 4));
    assertArrayEquals(new int[] {10, 20, 30, 40}, Workbench.download(values, 4));
  }

  @ParameterizedTest
  @ValueSource(floats = {0, 1, 1.0199f, -2, Float.NaN, Float.POSITIVE_INFINITY})
  void aBadSpaceUsage(float spaceUsage) {
    illegal("space", () -> cudppHashTable(bench.library, table, Workbench.config(10, spaceUsage)));
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, CUDPP_INVALID_HASH_TABLE, 4})
  void anUnknownType(int type) {
    CUDPPHashTableConfig config = Workbench.config(10, 2f);
    config.type = type;
    illegal("type " + type, () -> cudppHashTable(bench.library, table, config));
  }

  @Test
  void aNegativeSize() {
    illegal(
        "kInputSize is negative",
        () -> cudppHashTable(bench.library, table, Workbench.config(-1, 2f)));
    illegal("num is negative", () -> cudppHashInsert(table, keys, values, -1));
    illegal("num is negative", () -> cudppHashRetrieve(table, keys, values, Long.MIN_VALUE));
  }

  @ParameterizedTest
  @ValueSource(longs = {5, (1L << 32) + 1, (1L << 62) + 1, Long.MAX_VALUE})
  void moreRowsThanTheArraysHold(long rows) {
    illegal("d_keys is too short", () -> cudppHashInsert(table, keys, values, rows));
    illegal("d_keys is too short", () -> cudppHashRetrieve(table, keys, values, rows));
  }

  @Test
  void anUnusedHandle() {
    refusedEverywhere("unused", new CUDPPHandle(), new CUDPPHandle());
  }

  @Test
  void aDestroyedHandle() {
    CUDPPHandle oldLibrary = new CUDPPHandle();
    assertEquals(CUDPP_SUCCESS, cudppCreate(oldLibrary));
    CUDPPHandle oldTable = bench.table(1, 2f);
    assertEquals(CUDPP_SUCCESS, cudppDestroyHashTable(bench.library, oldTable));
    assertEquals(CUDPP_SUCCESS, cudppDestroy(oldLibrary));
    // These take over the slots of the destroyed ones.
    bench.table(1, 2f);
    bench.table(1, 2f);
    refusedEverywhere("destroyed", oldLibrary, oldTable);
  }

  @Test
  void aHandleOfTheOtherKind() {
    refusedEverywhere("another kind", table, bench.library);
  }

  @Test
  void aMultivalueGetterOnABasicTable() {
    int[] size = {7};
    illegal("multivalue", () -> cudppMultivalueHashGetValuesSize(table, size));
    illegal("multivalue", () -> cudppMultivalueHashGetAllValues(table, values));
    illegal("size is empty", () -> cudppMultivalueHashGetValuesSize(table, new int[0]));
    assertEquals(7, size[0]);
  }

  @Test
  void aNullValuedPointer() {
    refusedEverywhere("null", new Pointer());
    refusedEverywhere("null", new Pointer().withByteOffset(4096));
  }

  @Test
  void aPointerToJavaMemory() {
    refusedEverywhere("Java heap", Pointer.to(new int[4]));
    refusedEverywhere("", Pointer.to(ByteBuffer.allocateDirect(16)));
    refusedEverywhere("", Pointer.to(keys, values));
  }

  @Test
  void aFreedPointer() {
    Pointer freed = new Pointer();
    assertEquals(cudaSuccess, cudaMalloc(freed, 16));
    assertEquals(cudaSuccess, cudaFree(freed));
    refusedEverywhere("", freed);
  }

  @Test
  void aMisalignedPointer() {
    refusedEverywhere("4", bench.upload(new int[8]).withByteOffset(2));
  }

  @Test
  void aShortPointer() {
    refusedEverywhere("too short", bench.upload(1, 2, 3));
    for (long offset : new long[] {4, -4, 4096, -4096, Long.MAX_VALUE - 3, Long.MIN_VALUE}) {
      refusedEverywhere("too short", bench.upload(1, 2, 3, 4).withByteOffset(offset));
    }
  }

  @Test
  void anOutputThatOverlapsTheKeys() {
    illegal("overlap", () -> cudppHashRetrieve(table, keys, keys.withByteOffset(4), 2));
    illegal("overlap", () -> cudppHashRetrieve(table, keys.withByteOffset(4), keys, 2));
  }

  @Test
  void moreMemoryThanThereIs() {
    refused(
        CUDPP_ERROR_INSUFFICIENT_RESOURCES,
        "bytes",
        () -> cudppHashTable(bench.library, table, Workbench.config(2_000_000_000, 1000f)));
    assertArrayEquals(new int[] {CUDPP_HASH_KEY_NOT_FOUND}, bench.retrieve(bench.table(1, 2f), 1));
  }

  @Test
  void anInsertThatNeedsMoreMemoryThanThereIs() {
    CUDPPHandle sparse = bench.table(0, 1e6f);
    Pointer many = bench.upload(IntStream.range(0, 1_000_000).toArray());
    refused(
        CUDPP_ERROR_INSUFFICIENT_RESOURCES,
        "bytes",
        () -> cudppHashInsert(sparse, many, many, 1_000_000));
    bench.insert(sparse, new int[] {1}, new int[] {10});
    assertArrayEquals(new int[] {10}, bench.retrieve(sparse, 1));
  }

  @Test
  void aNullArgument() {
    CUDPPHashTableConfig config = Workbench.config(1, 2f);
    namesNull("theCudpp", () -> cudppCreate(null));
    namesNull("theCudpp", () -> cudppDestroy(null));
    namesNull("theCudpp", () -> cudppHashTable(null, table, config));
    namesNull("plan", () -> cudppHashTable(bench.library, null, config));
    namesNull("config", () -> cudppHashTable(bench.library, table, null));
    namesNull("theCudpp", () -> cudppDestroyHashTable(null, table));
    namesNull("plan", () -> cudppDestroyHashTable(bench.library, null));
    namesNull("plan", () -> cudppHashInsert(null, keys, values, 0));
    namesNull("d_keys", () -> cudppHashInsert(table, null, values, 0));
    namesNull("d_vals", () -> cudppHashInsert(table, keys, null, 0));
    namesNull("plan", () -> cudppHashRetrieve(null, keys, values, 0));
    namesNull("d_keys", () -> cudppHashRetrieve(table, null, values, 0));
    namesNull("d_vals", () -> cudppHashRetrieve(table, keys, null, 0));
    namesNull("plan", () -> cudppMultivalueHashGetValuesSize(null, new int[1]));
    namesNull("size", () -> cudppMultivalueHashGetValuesSize(table, null));
    namesNull("plan", () -> cudppMultivalueHashGetAllValues(null, values));
    namesNull("d_vals", () -> cudppMultivalueHashGetAllValues(table, null));
    namesNull("logLevel", () -> JCudpp.setLogLevel(null));
  }

  private void refusedEverywhere(String cause, CUDPPHandle badLibrary, CUDPPHandle badTable) {
    List<IntSupplier> calls =
        List.of(
            () -> cudppDestroy(badLibrary),
            () -> cudppHashTable(badLibrary, table, Workbench.config(1, 2f)),
            () -> cudppDestroyHashTable(badLibrary, table),
            () -> cudppDestroyHashTable(bench.library, badTable),
            () -> cudppHashInsert(badTable, keys, values, 4),
            () -> cudppHashRetrieve(badTable, keys, values, 0),
            () -> cudppMultivalueHashGetValuesSize(badTable, new int[1]),
            () -> cudppMultivalueHashGetAllValues(badTable, values));
    calls.forEach(call -> refused(CUDPP_ERROR_INVALID_HANDLE, cause, call));
  }

  private void refusedEverywhere(String cause, Pointer bad) {
    illegal(cause, () -> cudppHashInsert(table, bad, values, 4));
    illegal(cause, () -> cudppHashInsert(table, keys, bad, 4));
    illegal(cause, () -> cudppHashRetrieve(table, bad, values, 4));
    illegal(cause, () -> cudppHashRetrieve(table, keys, bad, 4));
  }

  private static void illegal(String cause, IntSupplier call) {
    refused(CUDPP_ERROR_ILLEGAL_CONFIGURATION, cause, call);
  }

  /** Makes the call twice: with exceptions off, and with them on. */
  private static void refused(int code, String cause, IntSupplier call) {
    assertEquals(code, call.getAsInt());
    JCudpp.setExceptionsEnabled(true);
    String message = assertThrows(CudaException.class, call::getAsInt).getMessage();
    JCudpp.setExceptionsEnabled(false);
    assertTrue(
        message.matches(CUDPPResult.stringFor(code) + ": .+") && message.contains(cause), message);
  }

  private static void namesNull(String name, Executable call) {
    assertEquals(name, assertThrows(NullPointerException.class, call).getMessage());
  }
}
