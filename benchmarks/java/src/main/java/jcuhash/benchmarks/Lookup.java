package jcuhash.benchmarks;

import java.util.Arrays;
import java.util.stream.IntStream;

/** A batch of queries, with their right answers and room for a map's. */
final class Lookup {
  private static final int UNANSWERED = -2;

  private final int[] queries;
  private final int[] right;
  private final int[] answers;

  Lookup(int[] queries, int[] right) {
    this.queries = queries;
    this.right = right;
    answers = new int[queries.length];
    forgetAnswers();
  }

  static Lookup ofEveryKey(Workload workload) {
    return new Lookup(
        workload.tabulate(workload::presentQuery), workload.tabulate(workload::presentAnswer));
  }

  int rows() {
    return queries.length;
  }

  /** Takes its queries from a longer batch. */
  void refill(Lookup source, int firstRow) {
    System.arraycopy(source.queries, firstRow, queries, 0, rows());
    System.arraycopy(source.right, firstRow, right, 0, rows());
    forgetAnswers();
  }

  /** Keeps a call that writes nothing from passing on earlier answers. */
  void forgetAnswers() {
    Arrays.fill(answers, UNANSWERED);
  }

  void askOf(IntMap map) {
    map.get(queries, answers);
  }

  long countWrong() {
    return Arrays.equals(answers, right)
        ? 0
        : IntStream.range(0, rows()).filter(row -> answers[row] != right[row]).count();
  }
}
