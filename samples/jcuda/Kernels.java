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

import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUfunction;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;
import jcuda.nvrtc.JNvrtc;
import jcuda.nvrtc.nvrtcProgram;
import jcuhash.KernelView;

/**
 * Compiles and starts the samples' kernels. It needs org.jcuda:jcuda with its natives, a GPU, and
 * the NVRTC library of JCuda's CUDA.
 */
final class Kernels {
  private static final int THREADS = 256;

  private Kernels() {}

  /** The source may include JCuHash's header. */
  static CUfunction compile(String source, String name) {
    JNvrtc.setExceptionsEnabled(true);
    JCudaDriver.setExceptionsEnabled(true);
    nvrtcProgram program = new nvrtcProgram();
    String[] headers = {KernelView.header()};
    nvrtcCreateProgram(program, source, null, 1, headers, new String[] {KernelView.HEADER_NAME});
    nvrtcCompileProgram(program, 0, null);
    String[] ptx = new String[1];
    nvrtcGetPTX(program, ptx);
    nvrtcDestroyProgram(program);
    System.out.println("Compiled the kernel");
    return load(ptx[0], name);
  }

  /** Starts at least so many threads, and does not wait. */
  static void launch(CUfunction kernel, int threads, Pointer... parameters) {
    int blocks = (threads + THREADS - 1) / THREADS;
    cuLaunchKernel(kernel, blocks, 1, 1, THREADS, 1, 1, 0, null, Pointer.to(parameters), null);
  }

  /** Into the primary context of the first GPU, which is where {@code Device.cuda(0)} works. */
  private static CUfunction load(String ptx, String name) {
    CUdevice gpu = new CUdevice();
    CUcontext context = new CUcontext();
    cuInit(0);
    cuDeviceGet(gpu, 0);
    cuDevicePrimaryCtxRetain(context, gpu);
    cuCtxSetCurrent(context);
    CUmodule module = new CUmodule();
    CUfunction kernel = new CUfunction();
    cuModuleLoadData(module, ptx);
    cuModuleGetFunction(kernel, module, name);
    return kernel;
  }
}
