package jcuhash.internal;

/** A failed call of an API that reports with status codes. The message is the cause in words. */
public final class StatusException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The status code. */
  private final int code;

  /** The code is a {@code CUDPPResult} or a {@code cudaError}. Native code calls this too. */
  public StatusException(int code, String cause) {
    super(cause, null, false, false);
    this.code = code;
  }

  public int code() {
    return code;
  }
}
