package jcuda.runtime;

import jcuda.NativePointerObject;

/** An event: a point in the device's work, to wait for or to time. */
public class cudaEvent_t extends NativePointerObject {
  /** Creates an object for {@link JCuda#cudaEventCreate} to fill in. */
  public cudaEvent_t() {}
}
