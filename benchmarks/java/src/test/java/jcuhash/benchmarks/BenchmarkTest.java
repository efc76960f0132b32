package jcuhash.benchmarks;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openjdk.jmh.runner.RunnerException;

class BenchmarkTest {
  private static final String SMALL_BASELINE =
      """
      {"driver": "none", "name": "small", "keys": 100000, "slots_per_key": 1.25,
        "operations": [{"operation": "insert", "ours": {"median_ms": 1}},
                       {"operation": "present", "ours": {"median_ms": 2}},
                       {"operation": "absent", "ours": {"median_ms": 4}}]}
      """;

  @Test
  void repeatsACaseAndComparesItsTimes(@TempDir Path folder) throws IOException {
    Path baseline = Files.writeString(folder.resolve("c.json"), SMALL_BASELINE);
    Path written = folder.resolve("java.json");

    Report report = Main.repeat(baseline, written);

    assertEquals(0, report.wrongAnswers());
    assertEquals(
        List.of("insert", "present", "absent"),
        report.operations().stream().map(Report.Operation::operation).toList());
    Report.Operation absent = report.operations().get(2);
    assertEquals(absent.medianMs() / 4, absent.timeOverC());
    assertTrue(Files.readString(written).contains("\"time_over_c\""));
  }

  @Test
  void comparesLookupsOfArraysWithCopies(@TempDir Path folder) throws IOException {
    Path written = folder.resolve("arrays.json");

    var operations = HeapArrays.run(300_000, "none", written).operations();

    assertEquals(
        List.of(0L, 0L, 0L, 0L),
        operations.stream().map(HeapArrays.Operation::wrongAnswers).toList());
    HeapArrays.Operation get = operations.get(2);
    assertEquals("get", get.operation());
    assertEquals(operations.get(0).medianMs() / get.medianMs(), get.speedup());
    assertEquals(operations, Json.read(written, HeapArrays.Result.class).operations());
  }

  @Test
  void comparesOneThreadWithFastutil(@TempDir Path folder) throws IOException, RunnerException {
    Path written = folder.resolve("fastutil.json");

    OneThread.Result result = OneThread.run(10_000, written);

    assertEquals(
        List.of("build", "get"),
        result.operations().stream().map(OneThread.Operation::operation).toList());
    assertEquals(result, Json.read(written, OneThread.Result.class));
  }

  @Test
  void racesAtEverySize(@TempDir Path folder) throws IOException {
    List<Race> races = Crossover.run(3000, "none", folder.resolve("crossover.json")).operations();

    assertEquals(
        List.of(List.of(100, 300, 1000, 3000), List.of(1000, 3000)),
        races.stream().map(Race::rows).toList());
    assertEquals(0, races.stream().mapToLong(Race::wrongAnswers).sum());
  }

  @Test
  void paysOnlyAfterTheLastLoss() {
    var lanes = List.of(lane("first", 2, 2, 2), lane("slower", 3, 1, 3), lane("faster", 3, 3, 1));
    assertEquals(Map.of("slower", 100), Race.of("get", List.of(1, 10, 100), lanes).paysFrom());
  }

  private static Race.Lane lane(String contender, int... times) {
    return new Race.Lane(
        contender, IntStream.of(times).mapToObj(ms -> new Timing(ms, 1)).toList(), 0);
  }

  @Test
  void findsAWrongValueInABuiltMap() {
    var pairs = new Pairs(new int[] {1, 2}, new int[] {3, 4});
    assertEquals(1, pairs.countWrong(FastutilMap.build(pairs.keys(), new int[] {3, 5})));
  }

  @Test
  void countsWrongAnswers() {
    try (var ints = DeviceInts.tabulate(1000, row -> row)) {
      assertEquals(1, ints.countWrong(row -> row == 999 ? 0 : row));
      ints.poison();
      assertEquals(1000, ints.countWrong(row -> row));
    }
  }

  @Test
  void presentQueriesAskForEachKeyOnce() {
    var workload = new Workload(10_000);
    assertArrayEquals(
        IntStream.range(0, workload.keys()).map(workload::key).sorted().distinct().toArray(),
        IntStream.range(0, workload.keys()).map(workload::presentQuery).sorted().toArray());
  }
}
