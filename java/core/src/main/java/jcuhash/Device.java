package jcuhash;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import jcuhash.internal.DeviceNatives;
import jcuhash.internal.DeviceProperty;
import jcuhash.internal.NativeLibrary;
import jcuhash.internal.Resource;
import org.jspecify.annotations.Nullable;

/**
 * Where tables live and work runs: a GPU or the CPU. It is immutable and needs no closing.
 *
 * <p>A GPU works in the CUDA context that was current on it when this was made, else in its primary
 * context. Devices are equal if they share memory, whatever their streams, threads or limits.
 */
public final class Device {
  static {
    // Each of the other modules has a device before it needs anything else of this package.
    PackageAccess.install();
  }

  private final Resource resource;
  private final int ordinal;

  /** Takes over a device's handle. */
  Device(long handle) {
    resource = Resource.borrowing(handle, DeviceNatives::release);
    ordinal = DeviceNatives.ordinal(resource);
  }

  /**
   * {@return the device that the property {@code jcuhash.device}, else the variable {@code
   * JCUHASH_DEVICE}, names} They take {@code auto}, {@code cpu}, {@code cuda}, {@code cuda:N} or
   * {@code cuda:GPU-<uuid>}. The default, {@code auto}, is the calling thread's current GPU, else
   * the first that works, and the CPU only where none does.
   *
   * @throws IllegalArgumentException for any other value
   * @throws DeviceException if a GPU is named and does not work
   */
  public static Device best() {
    NativeLibrary.load();
    return new Device(DeviceNatives.choose(DeviceProperty.value()));
  }

  /** {@return the CPU, with all its cores} */
  public static Device cpu() {
    NativeLibrary.load();
    return new Device(DeviceNatives.cpu());
  }

  /**
   * {@return the CPU, with a bound on the threads that work on one call}
   *
   * @param threads 1 or more
   */
  public static Device cpu(int threads) {
    NativeLibrary.load();
    return new Device(DeviceNatives.cpuWithThreads(threads));
  }

  /**
   * {@return a GPU}
   *
   * @param ordinal CUDA's number for it, from 0
   * @throws DeviceException if it is not there or does not work
   */
  public static Device cuda(int ordinal) {
    NativeLibrary.load();
    return new Device(DeviceNatives.cuda(ordinal));
  }

  /** {@return the GPUs that work, then the CPU} {@link #cuda} tells why one is missing. */
  public static List<Device> all() {
    NativeLibrary.load();
    List<Device> devices = new ArrayList<>();
    for (int ordinal = 0, count = DeviceNatives.gpuCount(); ordinal < count; ordinal++) {
      try {
        devices.add(cuda(ordinal));
      } catch (DeviceException unusable) {
        continue;
      }
    }
    devices.add(cpu());
    return List.copyOf(devices);
  }

  /**
   * {@return an equal device that works on the given stream instead of the legacy default one} The
   * stream stays the caller's, and must outlive its use by the result's tables and columns. While
   * it is being captured into a CUDA graph, their calls throw {@link IllegalStateException} and
   * leave the capture as it is.
   *
   * @param cudaStream a {@code CUstream} or {@code cudaStream_t} of this device's context
   * @throws IllegalArgumentException on the CPU
   * @throws IllegalStateException if the stream is being captured
   */
  public Device withStream(long cudaStream) {
    return new Device(DeviceNatives.withStream(resource, cudaStream));
  }

  /**
   * {@return an equal device on which all that is made takes at most so much memory} That covers
   * its tables, columns and graphs, the scratch of their calls, and what is kept for reuse. A call
   * that would need more throws {@link DeviceMemoryException}, and changes nothing. All who use the
   * result share the limit, which counts towards any limit of this device.
   *
   * @param bytes 1 or more, of the GPU's memory, or on the CPU of the process's outside the Java
   *     heap
   */
  public Device withMemoryLimit(long bytes) {
    return new Device(DeviceNatives.withMemoryLimit(resource, bytes));
  }

  /** {@return the name of the processor's model} */
  public String name() {
    return DeviceNatives.name(resource);
  }

  /** {@return whether this is a GPU} */
  public boolean isGpu() {
    return ordinal >= 0;
  }

  /** Waits for all work on this device's stream. */
  public void synchronize() {
    DeviceNatives.synchronize(resource);
  }

  /** {@return the bytes that this library's live tables, columns and graphs hold on the device} */
  public long bytesInUse() {
    return DeviceNatives.bytesInUse(resource);
  }

  @Override
  @SuppressWarnings("exports") // Callers need no JSpecify.
  public boolean equals(@Nullable Object other) {
    return other instanceof Device device && DeviceNatives.same(resource, device.resource);
  }

  @Override
  public int hashCode() {
    return ordinal;
  }

  @Override
  public String toString() {
    return (isGpu() ? "cuda:" + ordinal : "cpu") + " (" + name() + ")";
  }

  /** Checks an argument. */
  static Resource resource(Device device) {
    return requireNonNull(device, "device").resource;
  }
}
