package jcuhash.tests.realjcuda;

import static jcuda.driver.JCudaDriver.cuCtxSetCurrent;
import static jcuda.driver.JCudaDriver.cuDeviceGet;
import static jcuda.driver.JCudaDriver.cuDevicePrimaryCtxRetain;
import static jcuda.driver.JCudaDriver.cuInit;

import jcuda.NativePointerObject;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUresult;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuda.jcudpp.CUDPPResult;
import jcuda.jcudpp.JCudpp;

/** The set-up and the checks of the programs that call the driver through real JCuda. */
final class DriverCalls {
  /** The mock driver copies and fills, but its kernels do nothing. */
  static final boolean KERNELS_RUN = System.getenv("MOCK_GPUS") == null;

  private DriverCalls() {}

  /** Makes the primary context of GPU 0 this thread's. */
  static CUdevice enterPrimaryContext() {
    CUdevice device = new CUdevice();
    CUcontext context = new CUcontext();
    succeeds(cuInit(0));
    succeeds(cuDeviceGet(device, 0));
    succeeds(cuDevicePrimaryCtxRetain(context, device));
    succeeds(cuCtxSetCurrent(context));
    return device;
  }

  static CUDPPHandle newLibrary() {
    CUDPPHandle library = new CUDPPHandle();
    gives(CUDPPResult.CUDPP_SUCCESS, JCudpp.cudppCreate(library));
    return library;
  }

  /** A basic table. */
  static CUDPPHandle newTable(CUDPPHandle library) {
    CUDPPHandle table = new CUDPPHandle();
    CUDPPHashTableConfig config = new CUDPPHashTableConfig();
    config.space_usage = 2;
    gives(CUDPPResult.CUDPP_SUCCESS, JCudpp.cudppHashTable(library, table, config));
    return table;
  }

  /** JCuda shows an address only to subclasses. */
  static long address(NativePointerObject object) {
    try {
      var field = NativePointerObject.class.getDeclaredField("nativePointer");
      field.setAccessible(true);
      return field.getLong(object);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  static void refused(Runnable call) {
    fails(IllegalArgumentException.class, "", call);
  }

  static void fails(Class<? extends RuntimeException> type, String cause, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      if (type.isInstance(e) && e.getMessage().contains(cause)) {
        return;
      }
      throw new AssertionError("expected " + type.getName() + " with \"" + cause + "\"", e);
    }
    throw new AssertionError("the call was not refused");
  }

  /** Checks the code of a call of JCudpp. */
  static void gives(int expected, int actual) {
    check(expected == actual, CUDPPResult.stringFor(actual));
  }

  /** Checks the code of a call of the driver. */
  static void succeeds(int result) {
    check(result == CUresult.CUDA_SUCCESS, CUresult.stringFor(result));
  }

  static void check(boolean holds, String claim) {
    if (!holds) {
      throw new AssertionError(claim);
    }
  }
}
