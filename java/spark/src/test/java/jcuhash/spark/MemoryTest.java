package jcuhash.spark;

import static jcuhash.spark.Failures.assertActionFails;
import static jcuhash.spark.Results.lookup;
import static jcuhash.spark.SparkTables.index;
import static org.apache.spark.sql.functions.udf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The executors' native memory. */
class MemoryTest extends OnCluster {
  private static final int ROWS = 1_000;

  /** The stages that hold a table while rows pass. */
  enum Stage {
    BROADCAST_LOOKUP,
    PARTITIONED_LOOKUP,
    READING_KEYS
  }

  @TempDir Path folder;

  @BeforeEach
  void awaitEarlierTables() {
    awaitNoBytes();
  }

  @ParameterizedTest
  @EnumSource
  void isFreedAfterSuccess(Stage stage) {
    assertEquals(ROWS, query(stage, rows -> rows).collectAsList().size());
    assertFreed(stage);
  }

  @ParameterizedTest
  @EnumSource
  void isFreedAfterALimit(Stage stage) {
    assertEquals(3, query(stage, rows -> rows).limit(3).collectAsList().size());
    assertFreed(stage);
  }

  @ParameterizedTest
  @EnumSource
  void isFreedAfterAFailure(Stage stage) {
    Mishap failure = new Mishap(Mishap.Kind.FAIL, 10, folder);
    assertActionFails(Mishap.MESSAGE, query(stage, failure::in)::collectAsList);
    assertFreed(stage);
  }

  @ParameterizedTest
  @EnumSource
  void isFreedAfterACancellation(Stage stage) {
    Mishap hang = new Mishap(Mishap.Kind.HANG, 10, folder);
    Dataset<Row> query = query(stage, hang::in);
    CompletableFuture<?> action = CompletableFuture.runAsync(query::collectAsList);
    Polling.until("a task to hang", () -> hang.happened() || action.isDone());
    context().cancelAllJobs();
    assertActionFails("cancelled", action::join);
    assertFreed(stage);
  }

  @Test
  void isFreedAfterARepeatedKey() {
    take(Route.PARTITIONED);
    Dataset<Row> table = generate(ROWS, "n % 900 as tk", "n as v");
    assertActionFails("twice", lookup(generate(ROWS, "n as k"), table)::count);
    for (ExecutorState state : ExecutorState.ofAll(spark).values()) {
      assertEquals(new ExecutorState(0, 0, 0), state);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aTaskOfManyPartitionsHoldsOneTable(Route route) {
    take(route);
    set("spark.sql.adaptive.coalescePartitions.enabled", false);
    Dataset<Row> rows = saved("keys", generate(ROWS, "n as k"));
    Dataset<Row> result = lookup(rows, generate(100, "n as tk", "n as v"));
    assertEquals(1, withBytesInUse(result.coalesce(1)).select("bytes").distinct().count());
  }

  /** A second table would show in the bytes, as long as the first lingers. */
  @Test
  void aBroadcastTableIsLoadedOnceForEachExecutor() {
    take(Route.BROADCAST);
    set("spark.sql.files.minPartitionNum", 8);
    Dataset<Row> rows = saved("keys", generate(ROWS, "n as k").repartition(8));
    Dataset<Row> result = withBytesInUse(lookup(rows, generate(ROWS, "n as tk", "n as v")));
    List<Row> seen = result.selectExpr("spark_partition_id()", "bytes").distinct().collectAsList();
    assertEquals(8, seen.size());
    assertEquals(1, seen.stream().map(row -> row.getLong(1)).filter(b -> b > 0).distinct().count());
  }

  /** A query in which {@code step} runs within the stage. */
  private Dataset<Row> query(Stage stage, UnaryOperator<Dataset<Row>> step) {
    Dataset<Row> rows = generate(ROWS, "n as k");
    if (stage == Stage.READING_KEYS) {
      return index(step.apply(ExecutorState.watching(rows)), "k");
    }
    take(stage == Stage.BROADCAST_LOOKUP ? Route.BROADCAST : Route.PARTITIONED);
    Dataset<Row> result = lookup(saved("keys", rows), generate(ROWS, "n as tk", "n as v"));
    return step.apply(ExecutorState.watching(result));
  }

  /** An executor has one core, so its earlier tasks have ended when it answers. */
  private void assertFreed(Stage stage) {
    var states = ExecutorState.ofAll(spark).values();
    assertTrue(states.stream().anyMatch(state -> state.peak() > 0), "no table was seen");
    if (stage == Stage.BROADCAST_LOOKUP) {
      awaitNoBytes();
      states = ExecutorState.ofAll(spark).values();
    }
    for (ExecutorState state : states) {
      assertEquals(0, state.bytesInUse());
      assertEquals(0, state.dropped());
    }
  }

  private void awaitNoBytes() {
    Polling.until(
        "the broadcast tables to be freed",
        () ->
            ExecutorState.ofAll(spark).values().stream()
                .allMatch(state -> state.bytesInUse() == 0));
  }

  private static Dataset<Row> withBytesInUse(Dataset<Row> dataset) {
    UDF0<Long> bytes = ExecutorState::bytesOnAllDevices;
    return dataset.withColumn("bytes", udf(bytes, DataTypes.LongType).asNondeterministic().apply());
  }
}
