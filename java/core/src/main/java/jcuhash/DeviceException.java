package jcuhash;

/** A device or its driver failed, or is not there. The message has the driver's words. */
public class DeviceException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The native library calls this. */
  DeviceException(String message) {
    super(message);
  }
}
