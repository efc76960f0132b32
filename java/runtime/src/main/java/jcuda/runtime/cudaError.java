package jcuda.runtime;

import jcuhash.internal.Unshaded;

/** The status codes that the methods of {@link JCuda} return, with CUDA's values. */
public final class cudaError {
  /** No error. */
  public static final int cudaSuccess = 0;

  /** Invalid argument. */
  public static final int cudaErrorInvalidValue = 1;

  /** Out of memory. */
  public static final int cudaErrorMemoryAllocation = 2;

  /** Initialization error. */
  public static final int cudaErrorInitializationError = 3;

  /** The driver is shutting down. */
  public static final int cudaErrorCudartUnloading = 4;

  /** Invalid host pointer. */
  public static final int cudaErrorInvalidHostPointer = 16;

  /** Invalid device pointer. */
  public static final int cudaErrorInvalidDevicePointer = 17;

  /** Invalid copy direction for memcpy. */
  public static final int cudaErrorInvalidMemcpyDirection = 21;

  /** The driver is a stub library. */
  public static final int cudaErrorStubLibrary = 34;

  /** The driver is too old. */
  public static final int cudaErrorInsufficientDriver = 35;

  /** The devices are busy or unavailable. */
  public static final int cudaErrorDevicesUnavailable = 46;

  /** No CUDA-capable device is detected. */
  public static final int cudaErrorNoDevice = 100;

  /** Invalid device ordinal. */
  public static final int cudaErrorInvalidDevice = 101;

  /** The device is not licensed. */
  public static final int cudaErrorDeviceNotLicensed = 102;

  /** Invalid device context. */
  public static final int cudaErrorDeviceUninitialized = 201;

  /** No kernel image suits the device. */
  public static final int cudaErrorNoKernelImageForDevice = 209;

  /** Uncorrectable ECC error. */
  public static final int cudaErrorECCUncorrectable = 214;

  /** Another thread has exclusive use of the device. */
  public static final int cudaErrorDeviceAlreadyInUse = 216;

  /** Uncorrectable NVLink error. */
  public static final int cudaErrorNvlinkUncorrectable = 220;

  /** A call to the operating system failed. */
  public static final int cudaErrorOperatingSystem = 304;

  /** Invalid resource handle. */
  public static final int cudaErrorInvalidResourceHandle = 400;

  /** The resource is in the wrong state. */
  public static final int cudaErrorIllegalState = 401;

  /** Device not ready. */
  public static final int cudaErrorNotReady = 600;

  /** A kernel used an illegal address. */
  public static final int cudaErrorIllegalAddress = 700;

  /** A launch asked for too many resources. */
  public static final int cudaErrorLaunchOutOfResources = 701;

  /** A kernel timed out. */
  public static final int cudaErrorLaunchTimeout = 702;

  /** The context is destroyed. */
  public static final int cudaErrorContextIsDestroyed = 709;

  /** An assertion in a kernel failed. */
  public static final int cudaErrorAssert = 710;

  /** The host memory is already pinned. */
  public static final int cudaErrorHostMemoryAlreadyRegistered = 712;

  /** The host memory is not pinned. */
  public static final int cudaErrorHostMemoryNotRegistered = 713;

  /** A kernel's stack is corrupt or too deep. */
  public static final int cudaErrorHardwareStackError = 714;

  /** A kernel ran an illegal instruction. */
  public static final int cudaErrorIllegalInstruction = 715;

  /** A kernel used a misaligned address. */
  public static final int cudaErrorMisalignedAddress = 716;

  /** A kernel used the wrong address space. */
  public static final int cudaErrorInvalidAddressSpace = 717;

  /** A kernel's program counter is invalid. */
  public static final int cudaErrorInvalidPc = 718;

  /** Unspecified launch failure. */
  public static final int cudaErrorLaunchFailure = 719;

  /** Operation not permitted. */
  public static final int cudaErrorNotPermitted = 800;

  /** Operation not supported. */
  public static final int cudaErrorNotSupported = 801;

  /** The system is not ready. */
  public static final int cudaErrorSystemNotReady = 802;

  /** The display driver and the CUDA driver do not match. */
  public static final int cudaErrorSystemDriverMismatch = 803;

  /** Unknown error. */
  public static final int cudaErrorUnknown = 999;

  /** A fault in this library. */
  public static final int jcudaInternalError = 0x80000001;

  private cudaError() {}

  /**
   * {@return the name of a constant of this class}
   *
   * @param error its value
   */
  public static String stringFor(int error) {
    return switch (error) {
      case cudaSuccess -> "cudaSuccess";
      case cudaErrorInvalidValue -> "cudaErrorInvalidValue";
      case cudaErrorMemoryAllocation -> "cudaErrorMemoryAllocation";
      case cudaErrorInitializationError -> "cudaErrorInitializationError";
      case cudaErrorCudartUnloading -> "cudaErrorCudartUnloading";
      case cudaErrorInvalidHostPointer -> "cudaErrorInvalidHostPointer";
      case cudaErrorInvalidDevicePointer -> "cudaErrorInvalidDevicePointer";
      case cudaErrorInvalidMemcpyDirection -> "cudaErrorInvalidMemcpyDirection";
      case cudaErrorStubLibrary -> "cudaErrorStubLibrary";
      case cudaErrorInsufficientDriver -> "cudaErrorInsufficientDriver";
      case cudaErrorDevicesUnavailable -> "cudaErrorDevicesUnavailable";
      case cudaErrorNoDevice -> "cudaErrorNoDevice";
      case cudaErrorInvalidDevice -> "cudaErrorInvalidDevice";
      case cudaErrorDeviceNotLicensed -> "cudaErrorDeviceNotLicensed";
      case cudaErrorDeviceUninitialized -> "cudaErrorDeviceUninitialized";
      case cudaErrorNoKernelImageForDevice -> "cudaErrorNoKernelImageForDevice";
      case cudaErrorECCUncorrectable -> "cudaErrorECCUncorrectable";
      case cudaErrorDeviceAlreadyInUse -> "cudaErrorDeviceAlreadyInUse";
      case cudaErrorNvlinkUncorrectable -> "cudaErrorNvlinkUncorrectable";
      case cudaErrorOperatingSystem -> "cudaErrorOperatingSystem";
      case cudaErrorInvalidResourceHandle -> "cudaErrorInvalidResourceHandle";
      case cudaErrorIllegalState -> "cudaErrorIllegalState";
      case cudaErrorNotReady -> "cudaErrorNotReady";
      case cudaErrorIllegalAddress -> "cudaErrorIllegalAddress";
      case cudaErrorLaunchOutOfResources -> "cudaErrorLaunchOutOfResources";
      case cudaErrorLaunchTimeout -> "cudaErrorLaunchTimeout";
      case cudaErrorContextIsDestroyed -> "cudaErrorContextIsDestroyed";
      case cudaErrorAssert -> "cudaErrorAssert";
      case cudaErrorHostMemoryAlreadyRegistered -> "cudaErrorHostMemoryAlreadyRegistered";
      case cudaErrorHostMemoryNotRegistered -> "cudaErrorHostMemoryNotRegistered";
      case cudaErrorHardwareStackError -> "cudaErrorHardwareStackError";
      case cudaErrorIllegalInstruction -> "cudaErrorIllegalInstruction";
      case cudaErrorMisalignedAddress -> "cudaErrorMisalignedAddress";
      case cudaErrorInvalidAddressSpace -> "cudaErrorInvalidAddressSpace";
      case cudaErrorInvalidPc -> "cudaErrorInvalidPc";
      case cudaErrorLaunchFailure -> "cudaErrorLaunchFailure";
      case cudaErrorNotPermitted -> "cudaErrorNotPermitted";
      case cudaErrorNotSupported -> "cudaErrorNotSupported";
      case cudaErrorSystemNotReady -> "cudaErrorSystemNotReady";
      case cudaErrorSystemDriverMismatch -> "cudaErrorSystemDriverMismatch";
      case cudaErrorUnknown -> "cudaErrorUnknown";
      case jcudaInternalError -> Unshaded.text("<jcudaInternalError>");
      default -> "INVALID cudaError: " + error;
    };
  }
}
