package jcuhash.tests;

import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.cudppCreate;
import static jcuda.jcudpp.JCudpp.cudppDestroy;
import static jcuda.jcudpp.JCudpp.cudppDestroyHashTable;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuda.jcudpp.JCudpp.cudppHashTable;
import static jcuda.jcudpp.JCudpp.cudppMultivalueHashGetAllValues;
import static jcuda.jcudpp.JCudpp.cudppMultivalueHashGetValuesSize;
import static jcuda.runtime.JCuda.cudaGetDeviceProperties;
import static jcuda.runtime.JCuda.cudaGetLastError;
import static jcuda.runtime.JCuda.cudaMalloc;
import static jcuda.runtime.JCuda.cudaMemGetInfo;
import static jcuda.runtime.JCuda.cudaMemcpy;
import static jcuda.runtime.cudaError.cudaSuccess;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyHostToDevice;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuda.jcudpp.JCudpp;
import jcuda.runtime.JCuda;
import jcuda.runtime.cudaDeviceProp;

/** A library handle, with tables and device memory that are freed when a test ends. */
final class Workbench implements AutoCloseable {
  final CUDPPHandle library = new CUDPPHandle();

  private final List<CUDPPHandle> tables = new ArrayList<>();
  private final List<Pointer> allocations = new ArrayList<>();

  Workbench() {
    assertEquals(CUDPP_SUCCESS, cudppCreate(library));
  }

  static boolean onGpu() {
    cudaDeviceProp properties = new cudaDeviceProp();
    assertEquals(cudaSuccess, cudaGetDeviceProperties(properties, 0));
    return properties.major > 2;
  }

  static void assumeGpu() {
    assumeTrue(onGpu(), "skipped: it needs a GPU");
  }

  static CUDPPHashTableConfig config(int inputSize, float spaceUsage) {
    return config(TableType.BASIC, inputSize, spaceUsage);
  }

  static CUDPPHashTableConfig config(TableType type, int inputSize, float spaceUsage) {
    CUDPPHashTableConfig config = new CUDPPHashTableConfig();
    config.type = type.code;
    config.kInputSize = inputSize;
    config.space_usage = spaceUsage;
    return config;
  }

  static int[] download(Pointer memory, int length) {
    int[] array = new int[length];
    assertEquals(
        cudaSuccess, cudaMemcpy(Pointer.to(array), memory, 4L * length, cudaMemcpyDeviceToHost));
    return array;
  }

  static long freeBytes() {
    long[] free = {0};
    assertEquals(cudaSuccess, cudaMemGetInfo(free, new long[1]));
    return free[0];
  }

  static int valuesSize(CUDPPHandle table) {
    int[] size = {-1};
    assertEquals(CUDPP_SUCCESS, cudppMultivalueHashGetValuesSize(table, size));
    return size[0];
  }

  static Pointer allValues(CUDPPHandle table) {
    Pointer values = new Pointer();
    assertEquals(CUDPP_SUCCESS, cudppMultivalueHashGetAllValues(table, values));
    return values;
  }

  CUDPPHandle table(int inputSize, float spaceUsage) {
    return table(TableType.BASIC, inputSize, spaceUsage);
  }

  synchronized CUDPPHandle table(TableType type, int inputSize, float spaceUsage) {
    CUDPPHandle table = new CUDPPHandle();
    assertEquals(
        CUDPP_SUCCESS, cudppHashTable(library, table, config(type, inputSize, spaceUsage)));
    tables.add(table);
    return table;
  }

  synchronized Pointer allocate(long ints) {
    Pointer memory = new Pointer();
    assertEquals(cudaSuccess, cudaMalloc(memory, 4 * ints));
    allocations.add(memory);
    return memory;
  }

  Pointer upload(int... array) {
    Pointer memory = allocate(array.length);
    long bytes = 4L * array.length;
    assertEquals(cudaSuccess, cudaMemcpy(memory, Pointer.to(array), bytes, cudaMemcpyHostToDevice));
    return memory;
  }

  void insert(CUDPPHandle table, int[] keys, int[] values) {
    assertEquals(CUDPP_SUCCESS, cudppHashInsert(table, upload(keys), upload(values), keys.length));
  }

  int[] retrieve(CUDPPHandle table, int... keys) {
    return retrieve(TableType.BASIC, table, keys);
  }

  int[] retrieve(TableType type, CUDPPHandle table, int... keys) {
    // No table gives this answer by chance, so one that is not written shows.
    int[] unwritten = new int[keys.length * type.intsPerAnswer];
    Arrays.fill(unwritten, 0xDEADBEEF);
    Pointer out = upload(unwritten);
    assertEquals(CUDPP_SUCCESS, cudppHashRetrieve(table, upload(keys), out, keys.length));
    return download(out, unwritten.length);
  }

  /** Ignores the status codes, because a test may have destroyed things itself. */
  @Override
  public void close() {
    JCudpp.setExceptionsEnabled(false);
    JCuda.setExceptionsEnabled(false);
    tables.forEach(table -> cudppDestroyHashTable(library, table));
    allocations.forEach(JCuda::cudaFree);
    cudppDestroy(library);
    cudaGetLastError();
  }
}
