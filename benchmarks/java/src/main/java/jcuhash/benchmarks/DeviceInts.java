package jcuhash.benchmarks;

import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyHostToDevice;

import jcuda.Pointer;
import jcuda.Sizeof;
import jcuda.runtime.JCuda;

/** An array of ints in device memory. */
record DeviceInts(Pointer pointer, long bytes) implements AutoCloseable {
  static DeviceInts allocate(int length) {
    JCuda.setExceptionsEnabled(true);
    var ints = new DeviceInts(new Pointer(), (long) length * Sizeof.INT);
    JCuda.cudaMalloc(ints.pointer, ints.bytes);
    return ints;
  }

  static DeviceInts of(int[] host) {
    return allocate(host.length).copyFrom(Pointer.to(host));
  }

  DeviceInts copyFrom(Pointer host) {
    JCuda.cudaMemcpy(pointer, host, bytes, cudaMemcpyHostToDevice);
    return this;
  }

  void copyTo(Pointer host) {
    JCuda.cudaMemcpy(host, pointer, bytes, cudaMemcpyDeviceToHost);
  }

  /** Overwrites the contents, so that a call that writes nothing cannot pass on earlier answers. */
  void poison() {
    JCuda.cudaMemset(pointer, 0xAB, bytes);
  }

  @Override
  public void close() {
    JCuda.cudaFree(pointer);
  }
}
