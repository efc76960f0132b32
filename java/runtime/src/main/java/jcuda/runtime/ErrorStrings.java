package jcuda.runtime;

/** Each {@link cudaError} in words. */
final class ErrorStrings {
  private ErrorStrings() {}

  static String describe(int error) {
    return switch (error) {
      case cudaError.cudaSuccess -> "no error";
      case cudaError.cudaErrorInvalidValue -> "invalid argument";
      case cudaError.cudaErrorMemoryAllocation -> "out of memory";
      case cudaError.cudaErrorInitializationError -> "initialization error";
      case cudaError.cudaErrorCudartUnloading -> "the driver is shutting down";
      case cudaError.cudaErrorInvalidHostPointer -> "invalid host pointer";
      case cudaError.cudaErrorInvalidDevicePointer -> "invalid device pointer";
      case cudaError.cudaErrorInvalidMemcpyDirection -> "invalid copy direction for memcpy";
      case cudaError.cudaErrorStubLibrary -> "the driver is a stub library";
      case cudaError.cudaErrorInsufficientDriver -> "the driver is too old";
      case cudaError.cudaErrorDevicesUnavailable -> "the devices are busy or unavailable";
      case cudaError.cudaErrorNoDevice -> "no CUDA-capable device is detected";
      case cudaError.cudaErrorInvalidDevice -> "invalid device ordinal";
      case cudaError.cudaErrorDeviceNotLicensed -> "the device is not licensed";
      case cudaError.cudaErrorDeviceUninitialized -> "invalid device context";
      case cudaError.cudaErrorNoKernelImageForDevice -> "no kernel image suits the device";
      case cudaError.cudaErrorECCUncorrectable -> "uncorrectable ECC error";
      case cudaError.cudaErrorDeviceAlreadyInUse ->
          "another thread has exclusive use of the device";
      case cudaError.cudaErrorNvlinkUncorrectable -> "uncorrectable NVLink error";
      case cudaError.cudaErrorOperatingSystem -> "a call to the operating system failed";
      case cudaError.cudaErrorInvalidResourceHandle -> "invalid resource handle";
      case cudaError.cudaErrorIllegalState -> "the resource is in the wrong state";
      case cudaError.cudaErrorNotReady -> "device not ready";
      case cudaError.cudaErrorIllegalAddress -> "a kernel used an illegal address";
      case cudaError.cudaErrorLaunchOutOfResources -> "a launch asked for too many resources";
      case cudaError.cudaErrorLaunchTimeout -> "a kernel timed out";
      case cudaError.cudaErrorContextIsDestroyed -> "the context is destroyed";
      case cudaError.cudaErrorAssert -> "an assertion in a kernel failed";
      case cudaError.cudaErrorHostMemoryAlreadyRegistered -> "the host memory is already pinned";
      case cudaError.cudaErrorHostMemoryNotRegistered -> "the host memory is not pinned";
      case cudaError.cudaErrorHardwareStackError -> "a kernel's stack is corrupt or too deep";
      case cudaError.cudaErrorIllegalInstruction -> "a kernel ran an illegal instruction";
      case cudaError.cudaErrorMisalignedAddress -> "a kernel used a misaligned address";
      case cudaError.cudaErrorInvalidAddressSpace -> "a kernel used the wrong address space";
      case cudaError.cudaErrorInvalidPc -> "a kernel's program counter is invalid";
      case cudaError.cudaErrorLaunchFailure -> "unspecified launch failure";
      case cudaError.cudaErrorNotPermitted -> "operation not permitted";
      case cudaError.cudaErrorNotSupported -> "operation not supported";
      case cudaError.cudaErrorSystemNotReady -> "the system is not ready";
      case cudaError.cudaErrorSystemDriverMismatch ->
          "the display driver and the CUDA driver do not match";
      case cudaError.cudaErrorUnknown -> "unknown error";
      case cudaError.jcudaInternalError -> "a fault in this library";
      default -> "unrecognized error code";
    };
  }
}
