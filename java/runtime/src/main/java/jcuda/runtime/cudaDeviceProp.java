package jcuda.runtime;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.ToLongFunction;

/**
 * Describes a device; {@link JCuda#cudaGetDeviceProperties} fills it in. On the CPU a field is 0
 * unless its description says otherwise.
 */
public class cudaDeviceProp {
  private static final int NAME_BYTES = 256;

  /** The device's name, ended by a zero byte. */
  public byte[] name = new byte[NAME_BYTES];

  /** The device's memory, in bytes. */
  public long totalGlobalMem;

  /** The major compute capability; 2 on the CPU. */
  public int major;

  /** The minor compute capability. */
  public int minor;

  /** The number of multiprocessors; on the CPU, of hardware threads. */
  public int multiProcessorCount;

  /** The threads in a warp; 1 on the CPU. */
  public int warpSize;

  /** The most threads in a block; 1 on the CPU. */
  public int maxThreadsPerBlock;

  /** The most threads on a multiprocessor; 1 on the CPU. */
  public int maxThreadsPerMultiProcessor;

  /** The largest block, in each of three dimensions; 1 on the CPU. */
  public int[] maxThreadsDim = new int[3];

  /** The largest grid, in each of three dimensions; 1 on the CPU. */
  public int[] maxGridSize = new int[3];

  /** The shared memory of a block, in bytes. */
  public long sharedMemPerBlock;

  /** The shared memory that a block may ask for, in bytes. */
  public long sharedMemPerBlockOptin;

  /** The shared memory of a multiprocessor, in bytes. */
  public long sharedMemPerMultiprocessor;

  /** The constant memory, in bytes. */
  public long totalConstMem;

  /** The 32-bit registers of a block. */
  public int regsPerBlock;

  /** The 32-bit registers of a multiprocessor. */
  public int regsPerMultiprocessor;

  /** The L2 cache, in bytes. */
  public int l2CacheSize;

  /** The largest pitch of a copy, in bytes. */
  public long memPitch;

  /** The alignment that textures need, in bytes. */
  public long textureAlignment;

  /** The peak clock, in kHz. */
  public int clockRate;

  /** The peak memory clock, in kHz. */
  public int memoryClockRate;

  /** The width of the memory bus, in bits. */
  public int memoryBusWidth;

  /** The number of copy engines. */
  public int asyncEngineCount;

  /** 1 if a copy can run beside a kernel. */
  public int deviceOverlap;

  /** 1 if kernels can run side by side. */
  public int concurrentKernels;

  /** 1 if kernels have a time limit. */
  public int kernelExecTimeoutEnabled;

  /** 1 if the device's memory is the host's, as on the CPU. */
  public int integrated;

  /** 1 if the device can use pinned memory, as the CPU can. */
  public int canMapHostMemory;

  /** 1 if device and host share an address space, as on the CPU. */
  public int unifiedAddressing;

  /** 1 if the device supports managed memory. */
  public int managedMemory;

  /** CUDA's {@code cudaComputeMode}; 0 lets any thread use the device. */
  public int computeMode;

  /** 1 if error correction is on. */
  public int ECCEnabled;

  /** The PCI domain. */
  public int pciDomainID;

  /** The PCI bus. */
  public int pciBusID;

  /** The PCI device. */
  public int pciDeviceID;

  /** Creates a description of no device. */
  public cudaDeviceProp() {}

  /** {@return the device's name} */
  public String getName() {
    int length = 0;
    while (length < name.length && name[length] != 0) {
      length++;
    }
    return new String(name, 0, length, StandardCharsets.UTF_8);
  }

  /**
   * Sets the name.
   *
   * @param nameString the name, of which 255 bytes are kept
   */
  public void setName(String nameString) {
    byte[] bytes =
        Objects.requireNonNull(nameString, "nameString").getBytes(StandardCharsets.UTF_8);
    name = Arrays.copyOf(bytes, NAME_BYTES);
    name[NAME_BYTES - 1] = 0;
  }

  /** {@return every field, one to a line} */
  public String toFormattedString() {
    return "Device properties:\n    " + String.join("\n    ", fields());
  }

  @Override
  public String toString() {
    return "cudaDeviceProp[" + String.join(",", fields()) + "]";
  }

  /** Sets every number to what {@code property} gives for its name. */
  void fill(ToLongFunction<String> property) {
    totalGlobalMem = property.applyAsLong("totalGlobalMem");
    major = (int) property.applyAsLong("major");
    minor = (int) property.applyAsLong("minor");
    multiProcessorCount = (int) property.applyAsLong("multiProcessorCount");
    warpSize = (int) property.applyAsLong("warpSize");
    maxThreadsPerBlock = (int) property.applyAsLong("maxThreadsPerBlock");
    maxThreadsPerMultiProcessor = (int) property.applyAsLong("maxThreadsPerMultiProcessor");
    maxThreadsDim = dimensions(property, "maxThreadsDim");
    maxGridSize = dimensions(property, "maxGridSize");
    sharedMemPerBlock = property.applyAsLong("sharedMemPerBlock");
    sharedMemPerBlockOptin = property.applyAsLong("sharedMemPerBlockOptin");
    sharedMemPerMultiprocessor = property.applyAsLong("sharedMemPerMultiprocessor");
    totalConstMem = property.applyAsLong("totalConstMem");
    regsPerBlock = (int) property.applyAsLong("regsPerBlock");
    regsPerMultiprocessor = (int) property.applyAsLong("regsPerMultiprocessor");
    l2CacheSize = (int) property.applyAsLong("l2CacheSize");
    memPitch = property.applyAsLong("memPitch");
    textureAlignment = property.applyAsLong("textureAlignment");
    clockRate = (int) property.applyAsLong("clockRate");
    memoryClockRate = (int) property.applyAsLong("memoryClockRate");
    memoryBusWidth = (int) property.applyAsLong("memoryBusWidth");
    asyncEngineCount = (int) property.applyAsLong("asyncEngineCount");
    deviceOverlap = (int) property.applyAsLong("deviceOverlap");
    concurrentKernels = (int) property.applyAsLong("concurrentKernels");
    kernelExecTimeoutEnabled = (int) property.applyAsLong("kernelExecTimeoutEnabled");
    integrated = (int) property.applyAsLong("integrated");
    canMapHostMemory = (int) property.applyAsLong("canMapHostMemory");
    unifiedAddressing = (int) property.applyAsLong("unifiedAddressing");
    managedMemory = (int) property.applyAsLong("managedMemory");
    computeMode = (int) property.applyAsLong("computeMode");
    ECCEnabled = (int) property.applyAsLong("ECCEnabled");
    pciDomainID = (int) property.applyAsLong("pciDomainID");
    pciBusID = (int) property.applyAsLong("pciBusID");
    pciDeviceID = (int) property.applyAsLong("pciDeviceID");
  }

  private static int[] dimensions(ToLongFunction<String> property, String field) {
    int[] sizes = new int[3];
    Arrays.setAll(sizes, axis -> (int) property.applyAsLong(field + "[" + axis + "]"));
    return sizes;
  }

  private List<String> fields() {
    return List.of(
        "name=" + getName(),
        "totalGlobalMem=" + totalGlobalMem,
        "major=" + major,
        "minor=" + minor,
        "multiProcessorCount=" + multiProcessorCount,
        "warpSize=" + warpSize,
        "maxThreadsPerBlock=" + maxThreadsPerBlock,
        "maxThreadsPerMultiProcessor=" + maxThreadsPerMultiProcessor,
        "maxThreadsDim=" + Arrays.toString(maxThreadsDim),
        "maxGridSize=" + Arrays.toString(maxGridSize),
        "sharedMemPerBlock=" + sharedMemPerBlock,
        "sharedMemPerBlockOptin=" + sharedMemPerBlockOptin,
        "sharedMemPerMultiprocessor=" + sharedMemPerMultiprocessor,
        "totalConstMem=" + totalConstMem,
        "regsPerBlock=" + regsPerBlock,
        "regsPerMultiprocessor=" + regsPerMultiprocessor,
        "l2CacheSize=" + l2CacheSize,
        "memPitch=" + memPitch,
        "textureAlignment=" + textureAlignment,
        "clockRate=" + clockRate,
        "memoryClockRate=" + memoryClockRate,
        "memoryBusWidth=" + memoryBusWidth,
        "asyncEngineCount=" + asyncEngineCount,
        "deviceOverlap=" + deviceOverlap,
        "concurrentKernels=" + concurrentKernels,
        "kernelExecTimeoutEnabled=" + kernelExecTimeoutEnabled,
        "integrated=" + integrated,
        "canMapHostMemory=" + canMapHostMemory,
        "unifiedAddressing=" + unifiedAddressing,
        "managedMemory=" + managedMemory,
        "computeMode=" + computeMode,
        "ECCEnabled=" + ECCEnabled,
        "pciDomainID=" + pciDomainID,
        "pciBusID=" + pciBusID,
        "pciDeviceID=" + pciDeviceID);
  }
}
