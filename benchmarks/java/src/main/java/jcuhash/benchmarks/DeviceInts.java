package jcuhash.benchmarks;

import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyHostToDevice;

import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import jcuda.Pointer;
import jcuda.Sizeof;
import jcuda.runtime.JCuda;

/** An array of ints in device memory. */
final class DeviceInts implements AutoCloseable {
  private final Pointer pointer = new Pointer();
  private final int length;

  /** Leaves the contents uninitialised. */
  DeviceInts(int length) {
    this.length = length;
    JCuda.cudaMalloc(pointer, bytes());
  }

  static DeviceInts tabulate(int length, IntUnaryOperator valueAt) {
    int[] host = new int[length];
    Arrays.parallelSetAll(host, valueAt);
    var ints = new DeviceInts(length);
    JCuda.cudaMemcpy(ints.pointer, Pointer.to(host), ints.bytes(), cudaMemcpyHostToDevice);
    return ints;
  }

  Pointer pointer() {
    return pointer;
  }

  /** Overwrites the contents, so that a call that writes nothing cannot pass on earlier answers. */
  void poison() {
    JCuda.cudaMemset(pointer, 0xAB, bytes());
  }

  /** Counts the rows that do not hold the right answer. */
  long countWrong(IntUnaryOperator answerAt) {
    int[] host = new int[length];
    JCuda.cudaMemcpy(Pointer.to(host), pointer, bytes(), cudaMemcpyDeviceToHost);
    return IntStream.range(0, length)
        .parallel()
        .filter(row -> host[row] != answerAt.applyAsInt(row))
        .count();
  }

  @Override
  public void close() {
    JCuda.cudaFree(pointer);
  }

  private long bytes() {
    return (long) length * Sizeof.INT;
  }
}
