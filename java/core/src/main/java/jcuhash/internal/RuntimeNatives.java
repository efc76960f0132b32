package jcuhash.internal;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The CUDA runtime's functions, on the driver or on the CPU. A failure carries a {@code cudaError}.
 * All need {@link #start} to have succeeded.
 */
public final class RuntimeNatives {
  private RuntimeNatives() {}

  /** Takes {@link DeviceProperty#value()}. The first choice of a device that succeeds stays. */
  public static native void start(@Nullable String device);

  public static native int deviceCount();

  public static native int currentDevice();

  public static native void setDevice(int device);

  public static native String deviceName(int device);

  /** Reads a field of {@code cudaDeviceProp} by its name, with the index if it is an array. */
  public static native long deviceProperty(int device, String name);

  /** The free and the total bytes of the calling thread's device. */
  public static native long[] memoryInfo();

  public static native void synchronize();

  /** Frees the memory and the events of the calling thread's device. */
  public static native void reset();

  /** The address of new device memory, or 0 for no bytes. */
  public static native long allocate(long bytes);

  /**
   * Allocates at least one byte of pinned memory, and returns as much of it as a buffer can reach.
   * {@code addressAndPages} receives its address, and a handle that keeps the buffer safe to use
   * after the memory is freed.
   */
  public static native ByteBuffer allocatePinned(long bytes, long[] addressAndPages);

  /** Releases the handle from {@link #allocatePinned}, once its buffer is unreachable. */
  public static native void releasePages(long pages);

  public static native void free(long base, long offset, boolean pinned);

  /**
   * Copies at least one byte. A side's memory is a primitive array, a direct buffer, or null for
   * native memory at a base. The caller has checked that Java memory is long enough and, as the
   * target, writable. Offsets are in bytes.
   */
  public static native void copy(
      @Nullable Object targetMemory,
      long target,
      long targetOffset,
      @Nullable Object sourceMemory,
      long source,
      long sourceOffset,
      long bytes);

  public static native void fill(long base, long offset, byte value, long bytes);

  public static native long createEvent();

  public static native void recordEvent(long event);

  public static native void awaitEvent(long event);

  public static native float elapsedMillis(long start, long end);

  public static native void destroyEvent(long event);
}
