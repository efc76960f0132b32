package jcuhash.benchmarks;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchmarkTest {
  private final Workload workload = new Workload(3000);

  @ParameterizedTest
  @CsvSource({
    "jcudpp, 3",
    "arrays, 4",
    "fastutil, 4",
    "fastutil-sums, 16",
    "fastutil-words, 6",
    "crossover, 24"
  })
  void aScenarioPassesRightAnswers(String scenario, int measurements) {
    var wrongAnswers = new ArrayList<Long>();
    Main.SCENARIOS.get(scenario).accept(workload, each -> wrongAnswers.add(each.wrongAnswers));
    assertArrayEquals(new long[measurements], wrongAnswers.stream().mapToLong(n -> n).toArray());
  }

  @Test
  void aWrongValueIsCounted() {
    int[] values = workload.tabulate(row -> row == 7 ? 0 : row);
    Trial build = new Trial.Build((keys, right) -> IntMap.Fastutil.build(keys, values), workload);
    build.time(1);
    assertEquals(1, build.wrongAnswers);
    assertEquals(1, workload.countWrong(row -> values[row], row -> row));
  }

  @Test
  void presentQueriesAskForEachKeyOnce() {
    assertArrayEquals(
        Arrays.stream(workload.tabulate(workload::key)).sorted().distinct().toArray(),
        Arrays.stream(workload.tabulate(workload::presentQuery)).sorted().toArray());
  }
}
