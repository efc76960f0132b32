package jcuhash.spark;

import static jcuhash.spark.Failures.assertActionFails;
import static jcuhash.spark.Results.leftJoin;
import static jcuhash.spark.Results.lines;
import static jcuhash.spark.Results.lookup;
import static jcuhash.spark.SparkTables.index;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertIterableEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Results after a failed task, a failed job and a lost executor. */
class RecoveryTest extends OnCluster {
  @TempDir Path folder;

  private Dataset<Row> rows;
  private Dataset<Row> table;

  @BeforeEach
  void makeInputs() {
    rows = generate(6_000, "n", "pmod(xxhash64(n), 3000) as k");
    table = generate(2_000, "n as tk", "-n as v");
  }

  @ParameterizedTest
  @CsvSource({
    "BROADCAST, FAIL_ONCE",
    "PARTITIONED, FAIL_ONCE",
    "BROADCAST, HALT_ONCE",
    "PARTITIONED, HALT_ONCE"
  })
  void aLookupIsUnchanged(Route route, Mishap.Kind kind) {
    take(route);
    List<String> joined = lines(leftJoin(rows, table));
    assertSurvives(kind, joined, mishap -> mishap.in(lookup(rows, table)));
  }

  /** A lost executor takes its share of the shuffle along, after the keys were counted. */
  @ParameterizedTest
  @EnumSource(names = {"FAIL_ONCE", "HALT_ONCE"})
  void idsAreUnchangedByAMishapInNumbering(Mishap.Kind kind) {
    assertSurvives(kind, lines(index(rows, "k")), mishap -> mishap.in(index(rows, "k")));
  }

  @Test
  void idsAreUnchangedByAFailureInReading() {
    assertSurvives(
        Mishap.Kind.FAIL_ONCE, lines(index(rows, "k")), mishap -> index(mishap.in(rows), "k"));
  }

  /** Spark keeps the failure of an adaptive plan, and throws it whenever that plan is run again. */
  @ParameterizedTest
  @EnumSource
  void aResultServesAgainAfterAFailedJob(Route route) throws IOException {
    take(route);
    Mishap mishap = new Mishap(Mishap.Kind.FAIL, 0, folder);
    Dataset<Row> shuffled = mishap.in(table).repartition(2);
    Dataset<Row> result = lookup(rows, shuffled);
    Dataset<Row> ids = index(shuffled, "tk");
    assertActionFails(Mishap.MESSAGE, result::count);
    assertActionFails(Mishap.MESSAGE, ids::count);
    mishap.end();
    assertEquals(6_000, result.count());
    assertEquals(2_000, ids.count());
  }

  private void assertSurvives(
      Mishap.Kind kind, List<String> expected, Function<Mishap, Dataset<Row>> query) {
    Set<String> before = ExecutorState.ofAll(spark).keySet();
    Mishap mishap = new Mishap(kind, 100, folder);
    assertIterableEquals(expected, lines(query.apply(mishap)));
    assertTrue(mishap.happened());
    Set<String> after = ExecutorState.ofAll(spark).keySet();
    long replaced = after.stream().filter(executor -> !before.contains(executor)).count();
    assertEquals(kind == Mishap.Kind.HALT_ONCE ? 1 : 0, replaced);
  }
}
