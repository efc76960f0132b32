package jcuhash.tests.runtime;

import static jcuda.runtime.JCuda.cudaDeviceSynchronize;
import static jcuda.runtime.JCuda.cudaEventCreate;
import static jcuda.runtime.JCuda.cudaEventDestroy;
import static jcuda.runtime.JCuda.cudaEventElapsedTime;
import static jcuda.runtime.JCuda.cudaEventRecord;
import static jcuda.runtime.JCuda.cudaEventSynchronize;
import static jcuda.runtime.JCuda.cudaGetDevice;
import static jcuda.runtime.JCuda.cudaGetDeviceCount;
import static jcuda.runtime.JCuda.cudaGetDeviceProperties;
import static jcuda.runtime.JCuda.cudaGetErrorString;
import static jcuda.runtime.JCuda.cudaGetLastError;
import static jcuda.runtime.JCuda.cudaMalloc;
import static jcuda.runtime.JCuda.cudaMemGetInfo;
import static jcuda.runtime.JCuda.cudaPeekAtLastError;
import static jcuda.runtime.JCuda.cudaSetDevice;
import static jcuda.runtime.JCuda.cudaThreadSynchronize;
import static jcuda.runtime.cudaError.cudaErrorInvalidDevice;
import static jcuda.runtime.cudaError.cudaErrorInvalidResourceHandle;
import static jcuda.runtime.cudaError.cudaErrorInvalidValue;
import static jcuda.runtime.cudaError.cudaSuccess;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jcuda.CudaException;
import jcuda.Pointer;
import jcuda.runtime.JCuda;
import jcuda.runtime.cudaDeviceProp;
import jcuda.runtime.cudaEvent_t;
import jcuda.runtime.cudaStream_t;
import jcuhash.tests.fixtures.Threads;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The runtime's devices, events and error reports. */
class RuntimeTest {
  @AfterEach
  void turnExceptionsOff() {
    JCuda.setExceptionsEnabled(false);
  }

  @Test
  void describesTheCurrentDevice() {
    int[] count = {0};
    int[] device = {-1};
    assertEquals(cudaSuccess, cudaGetDeviceCount(count));
    assertEquals(cudaSuccess, cudaGetDevice(device));
    assertEquals(cudaSuccess, cudaSetDevice(device[0]));
    cudaDeviceProp properties = new cudaDeviceProp();
    assertEquals(cudaSuccess, cudaGetDeviceProperties(properties, device[0]));
    assertFalse(properties.getName().isBlank());
    assertTrue(properties.multiProcessorCount > 0);
    assertTrue(properties.toFormattedString().contains("name=" + properties.getName() + "\n"));

    long[] free = {0};
    long[] total = {0};
    assertEquals(cudaSuccess, cudaMemGetInfo(free, total));
    assertTrue(0 < free[0] && free[0] <= total[0]);
    assertEquals(total[0], properties.totalGlobalMem, total[0] / 20.0);

    for (int absent : new int[] {-1, count[0]}) {
      assertEquals(cudaErrorInvalidDevice, cudaSetDevice(absent));
      assertEquals(cudaErrorInvalidDevice, cudaGetDeviceProperties(properties, absent));
    }
  }

  @Test
  void aGpuHasItsOwnProperties() {
    Workbench.assumeGpu();
    cudaDeviceProp properties = new cudaDeviceProp();
    assertEquals(cudaSuccess, cudaGetDeviceProperties(properties, 0));
    assertTrue(properties.major >= 7);
    assertEquals(32, properties.warpSize);
    assertArrayEquals(new int[] {1024, 1024, 64}, properties.maxThreadsDim);
    assertEquals(48 * 1024, properties.sharedMemPerBlock);
  }

  @Test
  void eventsMeasureFromOneToTheOther() {
    cudaEvent_t start = new cudaEvent_t();
    cudaEvent_t end = new cudaEvent_t();
    float[] millis = {-1};
    assertEquals(cudaErrorInvalidResourceHandle, cudaEventRecord(start, null));
    assertEquals(cudaSuccess, cudaEventCreate(start));
    assertEquals(cudaSuccess, cudaEventCreate(end));
    assertEquals(cudaSuccess, cudaEventRecord(start, null));
    assertEquals(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(millis, start, end));
    assertEquals(cudaSuccess, cudaThreadSynchronize());
    assertEquals(cudaSuccess, cudaEventRecord(end, new cudaStream_t()));
    assertEquals(cudaSuccess, cudaEventSynchronize(end));
    assertEquals(cudaSuccess, cudaEventElapsedTime(millis, start, end));
    assertTrue(millis[0] >= 0);
    assertEquals(cudaSuccess, cudaEventDestroy(start));
    assertEquals(cudaSuccess, cudaEventDestroy(end));
    assertEquals(cudaErrorInvalidResourceHandle, cudaEventSynchronize(end));
    assertEquals(cudaErrorInvalidResourceHandle, cudaEventDestroy(end));
  }

  @Test
  void theLastErrorBelongsToItsThreadAndIsReportedOnce() throws Exception {
    assertEquals(cudaErrorInvalidValue, cudaGetDevice(new int[0]));
    assertEquals(cudaSuccess, cudaDeviceSynchronize());
    Threads.runElsewhere(() -> assertEquals(cudaSuccess, cudaGetLastError()));
    assertEquals(cudaErrorInvalidValue, cudaPeekAtLastError());
    assertEquals(cudaErrorInvalidValue, cudaGetLastError());
    assertEquals(cudaSuccess, cudaPeekAtLastError());
    assertEquals(cudaSuccess, cudaGetLastError());
    assertEquals("invalid argument", cudaGetErrorString(cudaErrorInvalidValue));
  }

  @Test
  void exceptionsNameTheCodeAndTheCause() {
    JCuda.setExceptionsEnabled(true);
    assertEquals(
        "cudaErrorInvalidValue: the number of bytes is negative: -1",
        assertThrows(CudaException.class, () -> cudaMalloc(new Pointer(), -1)).getMessage());
    assertThrows(CudaException.class, JCuda::cudaPeekAtLastError);
    assertThrows(CudaException.class, JCuda::cudaGetLastError);
    assertEquals(cudaSuccess, cudaGetLastError());
    assertEquals(
        "devPtr", assertThrows(NullPointerException.class, () -> cudaMalloc(null, 1)).getMessage());
  }
}
