package jcuhash.benchmarks;

import java.util.Arrays;

/** A workload's pairs as arrays, and the check of a map built from them. */
record Pairs(int[] keys, int[] values) {
  private static final int MOST_CHECKED = 65_536;

  static Pairs of(Workload workload) {
    return new Pairs(workload.tabulate(workload::key), workload.tabulate(workload::value));
  }

  IntMap build(IntMap.Builder builder) {
    return builder.build(keys, values);
  }

  /** Counts the error in the map's size, and the wrong answers for evenly spaced keys. */
  long countWrong(IntMap map) {
    int rows = Math.min(keys.length, MOST_CHECKED);
    var lookup = new Lookup(sample(keys, rows), sample(values, rows));
    lookup.askOf(map);
    return Math.abs(map.size() - keys.length) + lookup.countWrong();
  }

  private static int[] sample(int[] all, int rows) {
    int[] some = new int[rows];
    Arrays.setAll(some, row -> all[(int) ((long) row * all.length / rows)]);
    return some;
  }
}
