package jcuhash.tests.runtime;

import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_ILLEGAL_CONFIGURATION;
import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_UNKNOWN;
import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.cudppDestroyHashTable;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuda.jcudpp.JCudpp.cudppMultivalueHashGetAllValues;
import static jcuda.runtime.JCuda.cudaDeviceReset;
import static jcuda.runtime.JCuda.cudaEventCreate;
import static jcuda.runtime.JCuda.cudaEventRecord;
import static jcuda.runtime.JCuda.cudaFree;
import static jcuda.runtime.JCuda.cudaFreeHost;
import static jcuda.runtime.JCuda.cudaMallocHost;
import static jcuda.runtime.JCuda.cudaMemcpy;
import static jcuda.runtime.JCuda.cudaMemset;
import static jcuda.runtime.JCuda.cudaSetDevice;
import static jcuda.runtime.cudaError.cudaErrorInvalidResourceHandle;
import static jcuda.runtime.cudaError.cudaErrorInvalidValue;
import static jcuda.runtime.cudaError.cudaSuccess;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDefault;
import static jcuhash.DataType.INT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.runtime.JCuda;
import jcuda.runtime.cudaEvent_t;
import jcuhash.BulkMap;
import jcuhash.Device;
import jcuhash.tests.fixtures.Jvm;
import jcuhash.tests.fixtures.MockDriver;
import jcuhash.tests.fixtures.TableType;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * jcuhash-runtime's cudaDeviceReset. Each program has its own JVM, since a reset hits all of it.
 */
@Execution(CONCURRENT)
@Tag("slow")
class ResetTest {
  private static final int[] KEYS = {5, 3, 5};
  private static final int[] VALUES = {50, 30, 51};

  static final class EverythingIsFreed {
    public static void main(String[] args) {
      Device device = Device.best();
      var map = BulkMap.create(device, INT, INT);
      map.put(KEYS, VALUES);
      long bytesOfMap = device.bytesInUse();
      Workbench bench = new Workbench();
      for (IntSupplier reset :
          List.<IntSupplier>of(JCuda::cudaDeviceReset, JCuda::cudaThreadExit)) {
        CUDPPHandle table = bench.table(TableType.MULTIVALUE, 3, 2);
        bench.insert(table, KEYS, VALUES);
        assertArrayEquals(new int[] {0, 1}, bench.retrieve(TableType.MULTIVALUE, table, 3));
        Pointer values = Workbench.allValues(table);
        Pointer memory = bench.upload(KEYS);
        Pointer pinned = new Pointer();
        cudaEvent_t event = new cudaEvent_t();
        assertEquals(cudaSuccess, cudaMallocHost(pinned, 4));
        assertEquals(cudaSuccess, cudaEventCreate(event));
        ByteBuffer view = pinned.getByteBuffer().putInt(0, 9);

        assertEquals(cudaSuccess, reset.getAsInt());
        assertEquals(bytesOfMap, device.bytesInUse());
        for (Pointer stale : List.of(values, memory, pinned)) {
          assertEquals(cudaErrorInvalidValue, cudaMemset(stale, 0, 4));
          assertEquals(
              cudaErrorInvalidValue,
              cudaMemcpy(Pointer.to(new int[1]), stale, 4, cudaMemcpyDefault));
        }
        assertEquals(cudaErrorInvalidValue, cudaFree(memory));
        assertEquals(cudaErrorInvalidValue, cudaFreeHost(pinned));
        assertEquals(0, view.getInt(0));
        assertEquals(cudaErrorInvalidResourceHandle, cudaEventRecord(event, null));

        Pointer fresh = bench.upload(0, 0, 0);
        assertEquals(CUDPP_ERROR_UNKNOWN, cudppHashInsert(table, fresh, fresh, 1));
        assertEquals(
            CUDPP_ERROR_UNKNOWN, cudppHashRetrieve(table, fresh, fresh.withByteOffset(4), 1));
        assertEquals(CUDPP_ERROR_UNKNOWN, cudppMultivalueHashGetAllValues(table, new Pointer()));
        assertEquals(CUDPP_SUCCESS, cudppDestroyHashTable(bench.library, table));
        assertArrayEquals(new int[] {51, 30, 51}, map.get(KEYS, -1));
      }
      System.out.println("PASSED");
    }
  }

  /** One thread resets while another inserts and retrieves. */
  static final class Race {
    private static final int ROWS = 1 << 14;

    public static void main(String[] args) {
      Workbench bench = new Workbench();
      for (int round = 0; round < 50; round++) {
        CUDPPHandle table = bench.table(ROWS, 2);
        Pointer keys = bench.upload(IntStream.range(0, ROWS).toArray());
        CompletableFuture<Integer> reset = CompletableFuture.supplyAsync(JCuda::cudaDeviceReset);
        int code;
        do {
          code = cudppHashInsert(table, keys, keys, ROWS);
          code = code == CUDPP_SUCCESS ? cudppHashRetrieve(table, keys, keys, ROWS) : code;
        } while (code == CUDPP_SUCCESS);
        assertTrue(code == CUDPP_ERROR_UNKNOWN || code == CUDPP_ERROR_ILLEGAL_CONFIGURATION);
        assertEquals(cudaSuccess, reset.join());
      }
      CUDPPHandle table = bench.table(3, 2);
      bench.insert(table, KEYS, VALUES);
      assertArrayEquals(new int[] {51, 30}, bench.retrieve(table, 5, 3));
      System.out.println("PASSED");
    }
  }

  static final class TwoGpus {
    public static void main(String[] args) {
      Workbench first = new Workbench();
      CUDPPHandle table = first.table(1, 2);
      Pointer kept = first.upload(1);
      assertEquals(cudaSuccess, cudaSetDevice(1));
      Pointer freed = first.upload(1);
      assertEquals(cudaSuccess, cudaDeviceReset());
      assertEquals(cudaErrorInvalidValue, cudaFree(freed));
      assertEquals(CUDPP_SUCCESS, cudppHashRetrieve(table, kept, kept, 1));
      System.out.println("PASSED");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"cpu", "cuda"})
  void freesEverythingAndLeavesTheDeviceWorking(String device) {
    on(device).run(EverythingIsFreed.class).assertPrinted("PASSED");
  }

  @ParameterizedTest
  @ValueSource(strings = {"cpu", "cuda"})
  void mayRaceWithCalls(String device) {
    on(device).run(Race.class).assertPrinted("PASSED");
  }

  @Test
  void leavesOtherGpusAlone(@TempDir Path folder) {
    new MockDriver(folder).jvm("ww").withAssertions().run(TwoGpus.class).assertPrinted("PASSED");
  }

  private static Jvm on(String device) {
    if (device.equals("cuda")) {
      Workbench.assumeGpu();
    }
    return new Jvm().withAssertions().property("jcuhash.device", device);
  }
}
