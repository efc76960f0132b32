package jcuda.runtime;

import jcuda.NativePointerObject;

/** A stream. The only one here is the legacy default stream. */
public class cudaStream_t extends NativePointerObject {
  /** Creates an object that stands for the legacy default stream. */
  public cudaStream_t() {}
}
