package jcuda.jcudpp;

/** Names a library instance or a hash table, once a call has filled it in. */
public class CUDPPHandle {
  /** Stays after a destroy: the native library knows which handles are alive. */
  volatile long id;

  /** Whether this names a compacting table, whose insert takes no values. */
  volatile boolean compacting;

  /** Creates a handle that names nothing yet. */
  public CUDPPHandle() {}

  @Override
  public String toString() {
    return "CUDPPHandle[id=0x" + Long.toHexString(id) + "]";
  }
}
