package jcuda.runtime;

import static java.util.Objects.requireNonNull;
import static jcuhash.internal.PointerNatives.base;
import static jcuhash.internal.PointerNatives.byteOffset;
import static jcuhash.internal.PointerNatives.nativePointer;

import jcuda.CudaException;
import jcuda.LogLevel;
import jcuda.Pointer;
import jcuhash.internal.CudppNatives;
import jcuhash.internal.DeviceProperty;
import jcuhash.internal.LogNatives;
import jcuhash.internal.NativeLibrary;
import jcuhash.internal.PointerNatives;
import jcuhash.internal.RuntimeNatives;
import jcuhash.internal.StatusException;
import org.jspecify.annotations.Nullable;

/**
 * The CUDA runtime's functions for devices, memory and events.
 *
 * <p>The property {@code jcuhash.device}, else the variable {@code JCUHASH_DEVICE}, chooses at the
 * first call between the GPUs and the CPU. The CPU appears as one device of compute capability 2.0.
 * On a GPU a call works in the thread's current context, on the legacy default stream; a thread
 * that has none gets the chosen GPU's primary context.
 *
 * <p>Each function returns a {@link cudaError}, or throws if {@linkplain #setExceptionsEnabled
 * exceptions are on}. A null argument always throws {@link NullPointerException}.
 */
@SuppressWarnings("exports") // Programs need not have JSpecify.
public final class JCuda {
  /** For {@link #cudaHostAlloc}: the memory of {@link #cudaMallocHost}. */
  public static final int cudaHostAllocDefault = 0x00;

  /** For {@link #cudaHostAlloc}: memory that is pinned for every context. */
  public static final int cudaHostAllocPortable = 0x01;

  /** For {@link #cudaHostAlloc}: memory that the device can use. */
  public static final int cudaHostAllocMapped = 0x02;

  /** For {@link #cudaHostAlloc}: a hint that the host will only write the memory. */
  public static final int cudaHostAllocWriteCombined = 0x04;

  private static final int HOST_ALLOC_FLAGS =
      cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;

  private static final ThreadLocal<Integer> LAST_ERROR =
      ThreadLocal.withInitial(() -> cudaError.cudaSuccess);

  private static volatile boolean exceptionsEnabled;
  private static volatile boolean started;

  private JCuda() {}

  /**
   * Loads the native library now. Otherwise the first call that needs it does.
   *
   * @throws UnsatisfiedLinkError if it cannot be loaded
   */
  public static void initialize() {
    NativeLibrary.load();
  }

  /**
   * Chooses how failures are reported. At first they are returned.
   *
   * @param enabled whether to throw a {@link CudaException}, whose message is the code's name and
   *     then the cause
   */
  public static void setExceptionsEnabled(boolean enabled) {
    exceptionsEnabled = enabled;
  }

  /**
   * Sets how much is logged to standard error, within the filter {@code JCUHASH_LOG} if that is
   * set. {@link LogLevel#LOG_INFO} shows the cause of each failure.
   *
   * @param logLevel the most detailed level to write
   */
  public static void setLogLevel(LogLevel logLevel) {
    requireNonNull(logLevel, "logLevel");
    initialize();
    LogNatives.setLevel(logLevel.ordinal());
  }

  /**
   * Counts the devices.
   *
   * @param count receives the number in its first element
   * @return a {@link cudaError}
   */
  public static int cudaGetDeviceCount(int[] count) {
    requireNonNull(count, "count");
    return status(
        () -> {
          requireElement("count", count.length);
          count[0] = RuntimeNatives.deviceCount();
        });
  }

  /**
   * Finds the calling thread's device.
   *
   * @param device receives its ordinal in its first element
   * @return a {@link cudaError}
   */
  public static int cudaGetDevice(int[] device) {
    requireNonNull(device, "device");
    return status(
        () -> {
          requireElement("device", device.length);
          device[0] = RuntimeNatives.currentDevice();
        });
  }

  /**
   * Sets the calling thread's device, by making its primary context current.
   *
   * @param device its ordinal
   * @return a {@link cudaError}
   */
  public static int cudaSetDevice(int device) {
    return status(() -> RuntimeNatives.setDevice(device));
  }

  /**
   * Describes a device.
   *
   * @param prop receives the description
   * @param device the device's ordinal
   * @return a {@link cudaError}
   */
  public static int cudaGetDeviceProperties(cudaDeviceProp prop, int device) {
    requireNonNull(prop, "prop");
    return status(
        () -> {
          prop.setName(RuntimeNatives.deviceName(device));
          prop.fill(name -> RuntimeNatives.deviceProperty(device, name));
        });
  }

  /**
   * Measures the memory of the calling thread's device.
   *
   * @param free receives the free bytes in its first element
   * @param total receives the total bytes in its first element
   * @return a {@link cudaError}
   */
  public static int cudaMemGetInfo(long[] free, long[] total) {
    requireNonNull(free, "free");
    requireNonNull(total, "total");
    return status(
        () -> {
          requireElement("free", free.length);
          requireElement("total", total.length);
          long[] freeAndTotal = RuntimeNatives.memoryInfo();
          free[0] = freeAndTotal[0];
          total[0] = freeAndTotal[1];
        });
  }

  /**
   * Allocates device memory, whose contents are undefined.
   *
   * @param devPtr receives its address, which is null for no bytes
   * @param size its size in bytes
   * @return a {@link cudaError}
   */
  public static int cudaMalloc(Pointer devPtr, long size) {
    requireNonNull(devPtr, "devPtr");
    return status(() -> PointerNatives.assign(devPtr, RuntimeNatives.allocate(size), null));
  }

  /**
   * Frees memory from {@link #cudaMalloc}, once the calls that are using it have finished.
   *
   * @param devPtr its start; a pointer whose value is null frees nothing
   * @return a {@link cudaError}
   */
  public static int cudaFree(Pointer devPtr) {
    requireNonNull(devPtr, "devPtr");
    return status(() -> free(devPtr, false));
  }

  /**
   * Allocates pinned host memory, which the device can use too. {@link Pointer#getByteBuffer()}
   * shows it, up to the 2 GiB that a buffer can reach.
   *
   * @param ptr receives its address, which is null for no bytes
   * @param size its size in bytes
   * @return a {@link cudaError}
   */
  public static int cudaMallocHost(Pointer ptr, long size) {
    requireNonNull(ptr, "ptr");
    return status(() -> PinnedMemory.allocate(ptr, size));
  }

  /**
   * The same as {@link #cudaMallocHost}, whose memory is always portable and mapped, and never
   * write-combined.
   *
   * @param ptr receives its address, which is null for no bytes
   * @param size its size in bytes
   * @param flags {@link #cudaHostAllocDefault}, or any of the other three flags together
   * @return a {@link cudaError}
   */
  public static int cudaHostAlloc(Pointer ptr, long size, int flags) {
    requireNonNull(ptr, "ptr");
    return status(
        () -> {
          if ((flags & ~HOST_ALLOC_FLAGS) != 0) {
            throw new StatusException(cudaError.cudaErrorInvalidValue, "unknown flags: " + flags);
          }
          PinnedMemory.allocate(ptr, size);
        });
  }

  /**
   * Frees memory from {@link #cudaMallocHost} or {@link #cudaHostAlloc}. Its byte buffers lose
   * their contents.
   *
   * @param ptr its start; a pointer whose value is null frees nothing
   * @return a {@link cudaError}
   */
  public static int cudaFreeHost(Pointer ptr) {
    requireNonNull(ptr, "ptr");
    return status(() -> free(ptr, true));
  }

  /**
   * Copies bytes, after the device's earlier work. A copy past the end of an array, a buffer or an
   * allocation is {@link cudaError#cudaErrorInvalidValue}, and copies nothing.
   *
   * @param dst where to
   * @param src where from; it must not overlap {@code dst}
   * @param count how many bytes
   * @param kind a {@link cudaMemcpyKind}
   * @return a {@link cudaError}
   */
  public static int cudaMemcpy(Pointer dst, Pointer src, long count, int kind) {
    requireNonNull(dst, "dst");
    requireNonNull(src, "src");
    return status(() -> Memcpy.copy(dst, src, count, kind));
  }

  /**
   * Fills device or pinned memory.
   *
   * @param mem where
   * @param c each byte becomes its lowest byte
   * @param count how many bytes
   * @return a {@link cudaError}
   */
  public static int cudaMemset(Pointer mem, int c, long count) {
    requireNonNull(mem, "mem");
    return status(() -> RuntimeNatives.fill(base(mem), byteOffset(mem), (byte) c, count));
  }

  /**
   * Waits until the calling thread's device has done its work.
   *
   * @return a {@link cudaError}
   */
  public static int cudaDeviceSynchronize() {
    return status(RuntimeNatives::synchronize);
  }

  /**
   * The older name of {@link #cudaDeviceSynchronize}.
   *
   * @return a {@link cudaError}
   */
  public static int cudaThreadSynchronize() {
    return cudaDeviceSynchronize();
  }

  /**
   * Frees all device memory, pinned memory, events and JCudpp tables of the calling thread's
   * device, whichever thread made them. Using one of them is an error from then on, though a table
   * can still be destroyed. The device can be used again at once.
   *
   * <p>The CUDA context stays, and with it the tables of JCuHash's own API and the memory of other
   * libraries.
   *
   * @return a {@link cudaError}
   */
  public static int cudaDeviceReset() {
    return status(
        () -> {
          CudppNatives.resetTables();
          RuntimeNatives.reset();
        });
  }

  /**
   * The older name of {@link #cudaDeviceReset}.
   *
   * @return a {@link cudaError}
   */
  public static int cudaThreadExit() {
    return cudaDeviceReset();
  }

  /**
   * Reports the calling thread's last failure in this class, and forgets it.
   *
   * @return a {@link cudaError}
   */
  public static int cudaGetLastError() {
    try {
      return cudaPeekAtLastError();
    } finally {
      LAST_ERROR.remove();
    }
  }

  /**
   * Reports the calling thread's last failure in this class, and keeps it.
   *
   * @return a {@link cudaError}
   */
  public static int cudaPeekAtLastError() {
    int error = LAST_ERROR.get();
    if (error != cudaError.cudaSuccess && exceptionsEnabled) {
      throw new CudaException(cudaError.stringFor(error) + ": " + cudaGetErrorString(error));
    }
    return error;
  }

  /**
   * {@return a status code in words}
   *
   * @param error a {@link cudaError}
   */
  public static String cudaGetErrorString(int error) {
    return ErrorStrings.describe(error);
  }

  /**
   * Creates an event.
   *
   * @param event receives it
   * @return a {@link cudaError}
   */
  public static int cudaEventCreate(cudaEvent_t event) {
    requireNonNull(event, "event");
    return status(() -> PointerNatives.setNativePointer(event, RuntimeNatives.createEvent()));
  }

  /**
   * Places an event after the work that the device has been given.
   *
   * @param event the event
   * @param stream the legacy default stream, or null for the same
   * @return a {@link cudaError}
   */
  public static int cudaEventRecord(cudaEvent_t event, @Nullable cudaStream_t stream) {
    requireNonNull(event, "event");
    return status(() -> RuntimeNatives.recordEvent(nativePointer(event)));
  }

  /**
   * Waits until the work before an event is done.
   *
   * @param event the event
   * @return a {@link cudaError}
   */
  public static int cudaEventSynchronize(cudaEvent_t event) {
    requireNonNull(event, "event");
    return status(() -> RuntimeNatives.awaitEvent(nativePointer(event)));
  }

  /**
   * Measures the time between two events that have been recorded and reached.
   *
   * @param ms receives the milliseconds in its first element
   * @param start the earlier event
   * @param end the later event
   * @return a {@link cudaError}
   */
  public static int cudaEventElapsedTime(float[] ms, cudaEvent_t start, cudaEvent_t end) {
    requireNonNull(ms, "ms");
    requireNonNull(start, "start");
    requireNonNull(end, "end");
    return status(
        () -> {
          requireElement("ms", ms.length);
          ms[0] = RuntimeNatives.elapsedMillis(nativePointer(start), nativePointer(end));
        });
  }

  /**
   * Destroys an event.
   *
   * @param event the event
   * @return a {@link cudaError}
   */
  public static int cudaEventDestroy(cudaEvent_t event) {
    requireNonNull(event, "event");
    return status(() -> RuntimeNatives.destroyEvent(nativePointer(event)));
  }

  private static void free(Pointer pointer, boolean pinned) {
    long base = base(pointer);
    if (base == 0 && PointerNatives.buffer(pointer) != null) {
      throw new StatusException(cudaError.cudaErrorInvalidValue, "a Java array cannot be freed");
    }
    RuntimeNatives.free(base, byteOffset(pointer), pinned);
  }

  private static void requireElement(String name, int length) {
    if (length == 0) {
      throw new StatusException(cudaError.cudaErrorInvalidValue, "the array " + name + " is empty");
    }
  }

  private static int status(Runnable call) {
    try {
      if (!started) {
        initialize();
        RuntimeNatives.start(DeviceProperty.value());
        started = true;
      }
      call.run();
      return cudaError.cudaSuccess;
    } catch (StatusException e) {
      String message = cudaError.stringFor(e.code()) + ": " + e.getMessage();
      LogNatives.failure(message);
      LAST_ERROR.set(e.code());
      if (exceptionsEnabled) {
        throw new CudaException(message);
      }
      return e.code();
    }
  }
}
