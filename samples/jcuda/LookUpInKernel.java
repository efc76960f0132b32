import static jcuda.driver.JCudaDriver.cuCtxSetCurrent;
import static jcuda.driver.JCudaDriver.cuDeviceGet;
import static jcuda.driver.JCudaDriver.cuDevicePrimaryCtxRetain;
import static jcuda.driver.JCudaDriver.cuInit;
import static jcuda.driver.JCudaDriver.cuLaunchKernel;
import static jcuda.driver.JCudaDriver.cuModuleGetFunction;
import static jcuda.driver.JCudaDriver.cuModuleLoadData;
import static jcuda.nvrtc.JNvrtc.nvrtcCompileProgram;
import static jcuda.nvrtc.JNvrtc.nvrtcCreateProgram;
import static jcuda.nvrtc.JNvrtc.nvrtcDestroyProgram;
import static jcuda.nvrtc.JNvrtc.nvrtcGetPTX;

import java.util.Arrays;
import java.util.stream.IntStream;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUfunction;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;
import jcuda.nvrtc.JNvrtc;
import jcuda.nvrtc.nvrtcProgram;
import jcuhash.BulkMap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.KernelView;

/**
 * Looks up prices in a map and a set from inside a kernel of its own, which JCuda compiles with
 * NVRTC. It needs org.jcuda:jcuda with its natives, a GPU, and the NVRTC library of JCuda's CUDA.
 */
public final class LookUpInKernel {
  private static final int ITEMS = 1_000_000;
  private static final int THREADS = 256;

  private static final String KERNEL =
      """
      #include "jcuhash_view.cuh"
      extern "C" __global__ void price(
          jcuhash::View<int, double> prices, jcuhash::View<int> on_sale, double* out, int count) {
        int item = blockIdx.x * blockDim.x + threadIdx.x;
        if (item < count) out[item] = prices.find(item, -1.0) * (on_sale.contains(item) ? 0.5 : 1);
      }
      """;

  private LookUpInKernel() {}

  public static void main(String[] args) {
    JNvrtc.setExceptionsEnabled(true);
    JCudaDriver.setExceptionsEnabled(true);
    CUfunction kernel = load(compile());

    Device device = Device.cuda(0);
    int[] even = IntStream.range(0, ITEMS / 2).map(half -> 2 * half).toArray();
    try (var prices = BulkMap.create(device, DataType.INT, DataType.DOUBLE);
        var onSale = BulkSet.create(device, DataType.INT);
        var out = Column.allocate(device, DataType.DOUBLE, ITEMS)) {
      prices.put(even, Arrays.stream(even).asDoubleStream().toArray());
      onSale.add(Arrays.stream(even).filter(item -> item % 10 == 0).toArray());

      // Closing the views waits for the kernel.
      try (KernelView priceView = prices.kernelView();
          KernelView saleView = onSale.kernelView()) {
        Pointer parameters =
            Pointer.to(
                Pointer.to(priceView.argument()),
                Pointer.to(saleView.argument()),
                Pointer.to(new long[] {out.address()}),
                Pointer.to(new int[] {ITEMS}));
        int blocks = (ITEMS + THREADS - 1) / THREADS;
        cuLaunchKernel(kernel, blocks, 1, 1, THREADS, 1, 1, 0, null, parameters, null);
      }

      double[] found = out.toArray();
      for (int item = 0; item < ITEMS; item++) {
        if (found[item] != (item % 2 == 1 ? -1 : item % 10 == 0 ? item / 2.0 : item)) {
          throw new AssertionError("item " + item + " costs " + found[item]);
        }
      }
    }
    System.out.println("PASSED");
  }

  private static String compile() {
    nvrtcProgram program = new nvrtcProgram();
    String[] headers = {KernelView.header()};
    nvrtcCreateProgram(program, KERNEL, null, 1, headers, new String[] {KernelView.HEADER_NAME});
    nvrtcCompileProgram(program, 0, null);
    String[] ptx = new String[1];
    nvrtcGetPTX(program, ptx);
    nvrtcDestroyProgram(program);
    System.out.println("Compiled the kernel");
    return ptx[0];
  }

  /** Into the primary context of the first GPU, which is where {@code Device.cuda(0)} works. */
  private static CUfunction load(String ptx) {
    CUdevice gpu = new CUdevice();
    CUcontext context = new CUcontext();
    cuInit(0);
    cuDeviceGet(gpu, 0);
    cuDevicePrimaryCtxRetain(context, gpu);
    cuCtxSetCurrent(context);
    CUmodule module = new CUmodule();
    CUfunction kernel = new CUfunction();
    cuModuleLoadData(module, ptx);
    cuModuleGetFunction(kernel, module, "price");
    return kernel;
  }
}
