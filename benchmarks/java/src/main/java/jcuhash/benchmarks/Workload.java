package jcuhash.benchmarks;

import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * The distinct pairs of {@code cuda/workloads.cu}, row by row. A key's value is its row.
 *
 * @param keys the number of pairs, and of queries of each kind
 */
record Workload(int keys) {
  /** Each step can be undone, so distinct rows have distinct keys. */
  int key(int row) {
    int bits = (row + 1) * 0x9E3779B1;
    bits = (bits ^ bits >>> 16) * 0x21F0AAAD;
    bits = (bits ^ bits >>> 15) * 0x735A2D97;
    return ~(bits ^ bits >>> 15);
  }

  int presentQuery(int row) {
    return key(presentAnswer(row));
  }

  /** The multiples of a prime above every count visit each row once. */
  int presentAnswer(int row) {
    return (int) (row * 4_294_967_291L % keys);
  }

  int[] tabulate(IntUnaryOperator valueAt) {
    int[] array = new int[keys];
    Arrays.parallelSetAll(array, valueAt);
    return array;
  }

  long countWrong(IntUnaryOperator foundAt, IntUnaryOperator answerAt) {
    return IntStream.range(0, keys)
        .parallel()
        .filter(row -> foundAt.applyAsInt(row) != answerAt.applyAsInt(row))
        .count();
  }
}
