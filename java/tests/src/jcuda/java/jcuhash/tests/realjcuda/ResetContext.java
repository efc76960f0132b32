package jcuhash.tests.realjcuda;

import static jcuda.driver.JCudaDriver.cuDevicePrimaryCtxReset;
import static jcuda.driver.JCudaDriver.cuMemAlloc;
import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_UNKNOWN;
import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.cudppDestroyHashTable;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuhash.DataType.INT;
import static jcuhash.tests.realjcuda.DriverCalls.KERNELS_RUN;
import static jcuhash.tests.realjcuda.DriverCalls.check;
import static jcuhash.tests.realjcuda.DriverCalls.enterPrimaryContext;
import static jcuhash.tests.realjcuda.DriverCalls.fails;
import static jcuhash.tests.realjcuda.DriverCalls.gives;
import static jcuhash.tests.realjcuda.DriverCalls.newLibrary;
import static jcuhash.tests.realjcuda.DriverCalls.newTable;
import static jcuhash.tests.realjcuda.DriverCalls.succeeds;

import java.util.Arrays;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.jcudpp.CUDPPHandle;
import jcuhash.BulkMap;
import jcuhash.Device;
import jcuhash.DeviceException;

/** A program for real JCuda that resets the primary context, as its cudaDeviceReset does. */
final class ResetContext {
  private static final int[] KEYS = {1, 2, 3};

  private ResetContext() {}

  public static void main(String[] args) {
    CUdevice gpu = enterPrimaryContext();
    CUDPPHandle library = newLibrary();
    CUDPPHandle table = newTable(library);
    CUdeviceptr memory = new CUdeviceptr();
    succeeds(cuMemAlloc(memory, 4));
    var map = BulkMap.create(Device.best(), INT, INT);
    // This leaves the library with pinned buffers, which the reset unmaps.
    map.put(KEYS, KEYS);

    succeeds(cuDevicePrimaryCtxReset(gpu));
    fails(DeviceException.class, "destroyed or reset", () -> map.get(KEYS, -1));
    CUDPPHandle newTable = newTable(library);
    enterPrimaryContext();
    fails(DeviceException.class, "destroyed or reset", () -> map.put(KEYS, KEYS));
    gives(CUDPP_ERROR_UNKNOWN, cudppHashRetrieve(table, memory, memory, 1));

    succeeds(cuMemAlloc(memory, 4));
    try (var newMap = BulkMap.create(Device.best(), INT, INT)) {
      newMap.put(KEYS, KEYS);
      // Their addresses may be in use again, and must not be freed.
      map.close();
      gives(CUDPP_SUCCESS, cudppDestroyHashTable(library, table));
      check(Arrays.equals(KEYS, newMap.get(KEYS, -1)) || !KERNELS_RUN, "a new map works");
    }
    gives(CUDPP_SUCCESS, cudppHashInsert(newTable, memory, memory, 1));
    System.out.println("PASSED");
  }
}
