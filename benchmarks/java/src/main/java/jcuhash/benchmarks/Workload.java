package jcuhash.benchmarks;

import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import jcuda.jcudpp.JCudpp;

/**
 * The inputs of the C benchmark's {@code workload.cu}, and their right answers, row by row.
 *
 * @param keys the number of pairs, and of queries of each kind
 */
record Workload(int keys) {
  /** A prime above every count, so that its multiples visit each row once. */
  private static final long SHUFFLE_STRIDE = 4_294_967_291L;

  /** Each step can be undone, so distinct rows have distinct keys. */
  int key(int row) {
    int bits = (row + 1) * 0x9E3779B1;
    bits = (bits ^ bits >>> 16) * 0x21F0AAAD;
    bits = (bits ^ bits >>> 15) * 0x735A2D97;
    return ~(bits ^ bits >>> 15);
  }

  int value(int row) {
    return row;
  }

  int presentQuery(int row) {
    return key(shuffled(row));
  }

  int presentAnswer(int row) {
    return value(shuffled(row));
  }

  int absentQuery(int row) {
    return key(keys + row);
  }

  int absentAnswer(int row) {
    return JCudpp.CUDPP_HASH_KEY_NOT_FOUND;
  }

  int[] tabulate(IntUnaryOperator valueAt) {
    int[] array = new int[keys];
    Arrays.parallelSetAll(array, valueAt);
    return array;
  }

  private int shuffled(int row) {
    return (int) (row * SHUFFLE_STRIDE % keys);
  }
}
