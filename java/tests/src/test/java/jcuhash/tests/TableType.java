package jcuhash.tests;

import static jcuda.jcudpp.CUDPPHashTableType.CUDPP_BASIC_HASH_TABLE;
import static jcuda.jcudpp.CUDPPHashTableType.CUDPP_COMPACTING_HASH_TABLE;
import static jcuda.jcudpp.CUDPPHashTableType.CUDPP_MULTIVALUE_HASH_TABLE;
import static jcuda.jcudpp.JCudpp.CUDPP_HASH_KEY_NOT_FOUND;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import jcuda.jcudpp.CUDPPHandle;

/** The three types of table, each with a model of what it must answer. */
enum TableType {
  BASIC(CUDPP_BASIC_HASH_TABLE, 1) {
    @Override
    void assertHolds(Workbench bench, CUDPPHandle table, int[] keys, int[] values, int[] queries) {
      Map<Integer, Integer> last = new HashMap<>();
      IntStream.range(0, keys.length).forEach(row -> last.put(keys[row], values[row]));
      assertArrayEquals(lookUp(last, queries), bench.retrieve(table, queries));
    }
  },

  COMPACTING(CUDPP_COMPACTING_HASH_TABLE, 1) {
    @Override
    void assertHolds(Workbench bench, CUDPPHandle table, int[] keys, int[] values, int[] queries) {
      int[] distinct = Arrays.stream(keys).distinct().toArray();
      int[] ids = bench.retrieve(table, distinct);
      assertArrayEquals(
          IntStream.range(0, distinct.length).toArray(), Arrays.stream(ids).sorted().toArray());
      BASIC.assertHolds(bench, table, distinct, ids, queries);
    }
  },

  MULTIVALUE(CUDPP_MULTIVALUE_HASH_TABLE, 2) {
    @Override
    void assertHolds(Workbench bench, CUDPPHandle table, int[] keys, int[] values, int[] queries) {
      Map<Integer, List<Integer>> runs = new TreeMap<>(Integer::compareUnsigned);
      for (int row = 0; row < keys.length; row++) {
        runs.computeIfAbsent(keys[row], key -> new ArrayList<>()).add(values[row]);
      }
      List<Integer> all = new ArrayList<>();
      Map<Integer, int[]> answers = new HashMap<>();
      runs.forEach(
          (key, run) -> {
            answers.put(key, new int[] {all.size(), run.size()});
            all.addAll(run);
          });
      assertArrayEquals(
          all.stream().mapToInt(value -> value).toArray(),
          Workbench.download(Workbench.allValues(table), Workbench.valuesSize(table)));
      assertArrayEquals(
          Arrays.stream(queries)
              .flatMap(key -> Arrays.stream(answers.getOrDefault(key, new int[2])))
              .toArray(),
          bench.retrieve(this, table, queries));
    }
  };

  final int code;
  final int intsPerAnswer;

  TableType(int code, int intsPerAnswer) {
    this.code = code;
    this.intsPerAnswer = intsPerAnswer;
  }

  /**
   * Asserts that the table is as an insert of these pairs leaves it, and answers the queries so.
   */
  abstract void assertHolds(
      Workbench bench, CUDPPHandle table, int[] keys, int[] values, int[] queries);

  private static int[] lookUp(Map<Integer, Integer> map, int[] keys) {
    return Arrays.stream(keys)
        .map(key -> map.getOrDefault(key, CUDPP_HASH_KEY_NOT_FOUND))
        .toArray();
  }
}
