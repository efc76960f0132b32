package jcuhash.internal;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The CUDA runtime's functions, on the driver or on the CPU. A failure carries a {@code cudaError}.
 * All need {@link #start} to have succeeded.
 */
public final class RuntimeNatives {
  private RuntimeNatives() {}

  /**
   * Chooses between the GPUs and the CPU. The first choice that succeeds stays.
   *
   * @param device {@link DeviceProperty#value()}
   */
  public static native void start(@Nullable String device);

  /** {@return the number of devices} */
  public static native int deviceCount();

  /** {@return the calling thread's device} */
  public static native int currentDevice();

  /**
   * Sets the calling thread's device.
   *
   * @param device its ordinal
   */
  public static native void setDevice(int device);

  /**
   * {@return a device's name}
   *
   * @param device its ordinal
   */
  public static native String deviceName(int device);

  /**
   * {@return a number that describes a device}
   *
   * @param device its ordinal
   * @param name the name of a field of {@code cudaDeviceProp}, with the index if it is an array
   */
  public static native long deviceProperty(int device, String name);

  /** {@return the free and the total bytes of the calling thread's device} */
  public static native long[] memoryInfo();

  /** Waits for the calling thread's device. */
  public static native void synchronize();

  /** Frees the memory, the events and JCudpp's tables on the calling thread's device. */
  public static native void reset();

  /**
   * {@return the address of new device memory, or 0 for no bytes}
   *
   * @param bytes its size
   */
  public static native long allocate(long bytes);

  /**
   * {@return a view of new pinned memory, as far as a buffer can reach}
   *
   * @param bytes its size, which is not 0
   * @param addressAndPages receives its address, and a handle that keeps the view safe to use after
   *     the memory is freed
   */
  public static native ByteBuffer allocatePinned(long bytes, long[] addressAndPages);

  /**
   * Gives up the address range of a view that nothing can reach any more.
   *
   * @param pages the handle from {@link #allocatePinned}
   */
  public static native void releasePages(long pages);

  /**
   * Frees memory.
   *
   * @param base the pointer's base
   * @param offset the pointer's offset
   * @param pinned whether the memory is from {@link #allocatePinned} or from {@link #allocate}
   */
  public static native void free(long base, long offset, boolean pinned);

  /**
   * Copies bytes. Each side is Java memory, whose bounds the caller has checked, or else native
   * memory at a base.
   *
   * @param targetMemory a primitive array, a writable direct buffer, or null
   * @param target the target's base
   * @param targetOffset the target's offset in bytes
   * @param sourceMemory a primitive array, a direct buffer, or null
   * @param source the source's base
   * @param sourceOffset the source's offset in bytes
   * @param bytes how many, above 0
   */
  public static native void copy(
      @Nullable Object targetMemory,
      long target,
      long targetOffset,
      @Nullable Object sourceMemory,
      long source,
      long sourceOffset,
      long bytes);

  /**
   * Fills native memory.
   *
   * @param base the pointer's base
   * @param offset the pointer's offset
   * @param value what each byte becomes
   * @param bytes how many
   */
  public static native void fill(long base, long offset, byte value, long bytes);

  /** {@return the handle of a new event} */
  public static native long createEvent();

  /**
   * Records an event on the legacy default stream.
   *
   * @param event its handle
   */
  public static native void recordEvent(long event);

  /**
   * Waits for an event.
   *
   * @param event its handle
   */
  public static native void awaitEvent(long event);

  /**
   * {@return the milliseconds between two events}
   *
   * @param start the handle of one
   * @param end the handle of the other
   */
  public static native float elapsedMillis(long start, long end);

  /**
   * Destroys an event.
   *
   * @param event its handle
   */
  public static native void destroyEvent(long event);
}
