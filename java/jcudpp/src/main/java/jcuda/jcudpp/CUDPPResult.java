package jcuda.jcudpp;

/** The status codes that the methods of {@link JCudpp} return. */
public final class CUDPPResult {
  /** The call succeeded. */
  public static final int CUDPP_SUCCESS = 0;

  /** A handle is unused, destroyed or of the other kind. */
  public static final int CUDPP_ERROR_INVALID_HANDLE = 1;

  /** A setting, a count or a pointer was refused. Nothing has changed. */
  public static final int CUDPP_ERROR_ILLEGAL_CONFIGURATION = 2;

  /** CUDPP's code for a plan of another algorithm. No hash function returns it. */
  public static final int CUDPP_ERROR_INVALID_PLAN = 3;

  /** The device is out of memory. */
  public static final int CUDPP_ERROR_INSUFFICIENT_RESOURCES = 4;

  /** The device is absent or has failed. */
  public static final int CUDPP_ERROR_UNKNOWN = 9999;

  /** A fault in this library. */
  public static final int JCUDPP_INTERNAL_ERROR = 0x80000001;

  private CUDPPResult() {}

  /**
   * {@return the name of a constant of this class}
   *
   * @param result its value
   */
  public static String stringFor(int result) {
    return switch (result) {
      case CUDPP_SUCCESS -> "CUDPP_SUCCESS";
      case CUDPP_ERROR_INVALID_HANDLE -> "CUDPP_ERROR_INVALID_HANDLE";
      case CUDPP_ERROR_ILLEGAL_CONFIGURATION -> "CUDPP_ERROR_ILLEGAL_CONFIGURATION";
      case CUDPP_ERROR_INVALID_PLAN -> "CUDPP_ERROR_INVALID_PLAN";
      case CUDPP_ERROR_INSUFFICIENT_RESOURCES -> "CUDPP_ERROR_INSUFFICIENT_RESOURCES";
      case CUDPP_ERROR_UNKNOWN -> "CUDPP_ERROR_UNKNOWN";
      case JCUDPP_INTERNAL_ERROR -> "JCUDPP_INTERNAL_ERROR";
      default -> "INVALID CUDPPResult: " + result;
    };
  }
}
