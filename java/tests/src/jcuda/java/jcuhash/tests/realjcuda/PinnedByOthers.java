package jcuhash.tests.realjcuda;

import static jcuda.driver.JCudaDriver.cuMemHostRegister;
import static jcuda.driver.JCudaDriver.cuMemHostUnregister;
import static jcuda.jcudpp.CUDPPResult.CUDPP_ERROR_ILLEGAL_CONFIGURATION;
import static jcuda.jcudpp.CUDPPResult.CUDPP_SUCCESS;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuhash.DataType.INT;
import static jcuhash.tests.realjcuda.DriverCalls.KERNELS_RUN;
import static jcuhash.tests.realjcuda.DriverCalls.check;
import static jcuhash.tests.realjcuda.DriverCalls.enterPrimaryContext;
import static jcuhash.tests.realjcuda.DriverCalls.gives;
import static jcuhash.tests.realjcuda.DriverCalls.newLibrary;
import static jcuhash.tests.realjcuda.DriverCalls.newTable;
import static jcuhash.tests.realjcuda.DriverCalls.refused;
import static jcuhash.tests.realjcuda.DriverCalls.succeeds;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import jcuda.Pointer;
import jcuda.driver.JCudaDriver;
import jcuda.jcudpp.CUDPPHandle;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.Device;
import jcuhash.internal.PointerNatives;

/** A program for real JCuda that registers host memory, and passes it by its host address. */
final class PinnedByOthers {
  private static final int PAGE_BYTES = 4096;

  private PinnedByOthers() {}

  public static void main(String[] args) {
    enterPrimaryContext();
    ByteBuffer page = ByteBuffer.allocateDirect(2 * PAGE_BYTES).alignedSlice(PAGE_BYTES);
    IntBuffer ints = page.order(ByteOrder.nativeOrder()).asIntBuffer();
    Pointer keys = Pointer.to(page);
    Pointer values = keys.withByteOffset(4);
    Pointer out = keys.withByteOffset(8);
    succeeds(cuMemHostRegister(keys, PAGE_BYTES, JCudaDriver.CU_MEMHOSTREGISTER_DEVICEMAP));
    ints.put(0, 5).put(1, 50);

    Device device = Device.best();
    CUDPPHandle table = newTable(newLibrary());
    gives(CUDPP_SUCCESS, cudppHashRetrieve(table, keys, out, 1));
    device.synchronize();
    check(ints.get(2) == -1, "an empty table finds nothing");
    gives(CUDPP_SUCCESS, cudppHashInsert(table, keys, values, 1));
    gives(CUDPP_SUCCESS, cudppHashRetrieve(table, keys, out, 1));
    device.synchronize();
    check(ints.get(2) == 50 || !KERNELS_RUN, "the key is found");
    gives(CUDPP_ERROR_ILLEGAL_CONFIGURATION, cudppHashInsert(table, keys, values, PAGE_BYTES / 4));

    long start = PointerNatives.base(keys);
    try (var map = BulkMap.create(device, INT, INT);
        var wrapped = Column.wrap(device, INT, start, PAGE_BYTES / 4);
        var byDeviceAddress = Column.wrap(device, INT, wrapped.address() + 4, 1)) {
      check(byDeviceAddress.toArray()[0] == 50, "the device's address works too");
      map.get(wrapped.slice(0, 1), 9, wrapped.slice(3, 1));
      device.synchronize();
      check(ints.get(3) == 9, "a wrapped column is an output");
    }
    refused(() -> Column.wrap(device, INT, start + 4, PAGE_BYTES / 4));
    succeeds(cuMemHostUnregister(keys));
    refused(() -> Column.wrap(device, INT, start, 1));
    System.out.println("PASSED");
  }
}
