package jcuhash;

/**
 * The device has too little memory. The call has changed no contents, though the capacity may have
 * grown, so it can be repeated once there is room. Its output columns may hold anything.
 */
public final class DeviceMemoryException extends DeviceException {
  private static final long serialVersionUID = 1L;

  /** The size of the allocation that failed. */
  private final long bytesWanted;

  /** What the device had free. */
  private final long bytesFree;

  /** The native library calls this. */
  DeviceMemoryException(String message, long bytesWanted, long bytesFree) {
    super(message);
    this.bytesWanted = bytesWanted;
    this.bytesFree = bytesFree;
  }

  /** {@return the size of the allocation that failed} */
  public long bytesWanted() {
    return bytesWanted;
  }

  /** {@return what the device had free at that time} */
  public long bytesFree() {
    return bytesFree;
  }
}
