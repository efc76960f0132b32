package jcuhash.internal;

import org.jspecify.annotations.Nullable;

/** The native side of {@link jcuhash.Device}. A method that makes a device returns its handle. */
public final class DeviceNatives {
  private DeviceNatives() {}

  /** Takes {@link DeviceProperty#value()}. */
  public static native long choose(@Nullable String property);

  public static native long cpu();

  public static native long cpuWithThreads(int threads);

  public static native long cuda(int ordinal);

  public static native long namedByNvidiaSmi(String name);

  /** 0 without a driver. */
  public static native int gpuCount();

  public static native long withStream(Resource device, long stream);

  public static native long withMemoryLimit(Resource device, long bytes);

  public static native String name(Resource device);

  /** -1 for the CPU. */
  public static native int ordinal(Resource device);

  public static native boolean same(Resource device, Resource other);

  public static native void synchronize(Resource device);

  public static native long bytesInUse(Resource device);

  public static native void release(long device);
}
