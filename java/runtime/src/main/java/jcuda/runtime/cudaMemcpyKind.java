package jcuda.runtime;

/** The directions of {@link JCuda#cudaMemcpy}. */
public final class cudaMemcpyKind {
  /** From the host to the host. */
  public static final int cudaMemcpyHostToHost = 0;

  /** From the host to the device. */
  public static final int cudaMemcpyHostToDevice = 1;

  /** From the device to the host. */
  public static final int cudaMemcpyDeviceToHost = 2;

  /** From the device to the device. */
  public static final int cudaMemcpyDeviceToDevice = 3;

  /** Whichever the pointers imply. */
  public static final int cudaMemcpyDefault = 4;

  private cudaMemcpyKind() {}

  /**
   * {@return the name of a constant of this class}
   *
   * @param kind its value
   */
  public static String stringFor(int kind) {
    return switch (kind) {
      case cudaMemcpyHostToHost -> "cudaMemcpyHostToHost";
      case cudaMemcpyHostToDevice -> "cudaMemcpyHostToDevice";
      case cudaMemcpyDeviceToHost -> "cudaMemcpyDeviceToHost";
      case cudaMemcpyDeviceToDevice -> "cudaMemcpyDeviceToDevice";
      case cudaMemcpyDefault -> "cudaMemcpyDefault";
      default -> "INVALID cudaMemcpyKind: " + kind;
    };
  }
}
