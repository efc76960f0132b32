package jcuda;

/** A failed call, when exceptions are on. The message is the code's name, then the cause. */
public class CudaException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /**
   * Creates an exception.
   *
   * @param message what failed
   */
  public CudaException(String message) {
    super(message);
  }

  /**
   * Creates an exception that another has caused.
   *
   * @param message what failed
   * @param cause the other
   */
  public CudaException(String message, Throwable cause) {
    super(message, cause);
  }
}
