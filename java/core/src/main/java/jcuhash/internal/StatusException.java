package jcuhash.internal;

/** A failed call of an API that reports with status codes. The message is the cause in words. */
public final class StatusException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The status code. */
  private final int code;

  /**
   * Describes a failure. The native library calls this too.
   *
   * @param code a {@code CUDPPResult} or a {@code cudaError}, according to the call
   * @param cause what went wrong
   */
  public StatusException(int code, String cause) {
    super(cause, null, false, false);
    this.code = code;
  }

  /** {@return the status code} */
  public int code() {
    return code;
  }
}
