package jcuhash.benchmarks;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.arrow.ArrowFrames;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.VectorSchemaRoot;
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
    "cached-rows, 32",
    "fastutil-cache, 9",
    "operators, 44",
    "crossover, 24"
  })
  void aScenarioPassesRightAnswers(String scenario, int measurements) {
    var wrongAnswers = new ArrayList<Long>();
    Main.SCENARIOS.get(scenario).accept(workload, each -> wrongAnswers.add(each.wrongAnswers));
    assertArrayEquals(new long[measurements], wrongAnswers.stream().mapToLong(n -> n).toArray());
  }

  @ParameterizedTest
  @CsvSource({"dictionary", "calls", "stalls"})
  void aScenarioWhoseMeasurementsDependOnTheDevicesPassesRightAnswers(String scenario) {
    var wrongAnswers = new HashSet<Long>();
    Main.SCENARIOS.get(scenario).accept(workload, each -> wrongAnswers.add(each.wrongAnswers));
    assertEquals(Set.of(0L), wrongAnswers);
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
  void aWrongAnswerToAQuestionIsCounted() {
    for (Question question : Questions.all(3000)) {
      try (var allocator = new RootAllocator()) {
        List<VectorSchemaRoot> batches = question.inputs(allocator);
        List<Frame> views = batches.stream().map(ArrowFrames::view).toList();
        question.ask(
            Device.cpu(),
            views,
            answer -> {
              try (VectorSchemaRoot copy = ArrowFrames.toArrow(answer, allocator)) {
                var last = copy.getVector(answer.names().size() - 1);
                last.getDataBuffer().setLong(0, 1L << 62 | 1 << 30);
                BitVectorHelper.setBit(last.getValidityBuffer(), 0);
                assertNotEquals(0, question.countWrong(copy), question.name());
              }
            });
        views.forEach(Frame::close);
        batches.forEach(VectorSchemaRoot::close);
      }
    }
  }

  @Test
  void presentQueriesAskForEachKeyOnce() {
    assertArrayEquals(
        Arrays.stream(workload.tabulate(workload::key)).sorted().distinct().toArray(),
        Arrays.stream(workload.tabulate(workload::presentQuery)).sorted().toArray());
  }
}
