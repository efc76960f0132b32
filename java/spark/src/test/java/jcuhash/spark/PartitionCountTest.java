package jcuhash.spark;

import static jcuhash.spark.Results.assertSameRows;
import static jcuhash.spark.Results.leftJoin;
import static jcuhash.spark.Results.lookup;
import static jcuhash.spark.SparkTables.index;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A shuffle has as many partitions as its size calls for, up to the setting. */
final class PartitionCountTest extends OnCluster {
  private static final int MOST = 9;

  @BeforeEach
  void allowMorePartitions() {
    set("spark.sql.shuffle.partitions", MOST);
  }

  @Test
  void aSmallIndexHasOneForEachCore() {
    assertEquals(Cluster.SHUFFLE_PARTITIONS, partitions(index(generate(100, "n as k"), "k")));
  }

  @Test
  void sparkMergesALookupsPartitionsAsItDoesAJoins() {
    take(Route.PARTITIONED);
    Dataset<Row> rows = generate(100, "n as k");
    Dataset<Row> table = generate(100, "n as tk", "n as v");
    assertEquals(1, partitions(lookup(rows, table)));
    set("spark.sql.adaptive.coalescePartitions.enabled", false);
    assertEquals(MOST, partitions(lookup(rows, table)));
  }

  @Test
  void aLargerIndexHasMore() {
    assertEquals(4, partitions(index(generate(2_000_000, "n % 10 as k"), "k")));
  }

  @Test
  void theSettingHoldsWhereSparkWouldMergeNone() {
    set("spark.sql.adaptive.coalescePartitions.enabled", false);
    assertEquals(MOST, partitions(index(generate(100, "n as k"), "k")));
  }

  @Test
  void anExplodedInputCountsAsLarge() {
    Dataset<Row> table = generate(1, "explode(sequence(n, 999)) as tk").selectExpr("tk", "tk as v");
    Dataset<Row> result = lookup(generate(100, "n as k"), table);
    assertEquals(Route.PARTITIONED, Route.of(result));
    assertEquals(MOST, partitions(index(table, "tk")));
  }

  @Test
  void aTableThatProvesSmallIsBroadcastAfterAll() {
    Dataset<Row> table = generate(1, "explode(sequence(n, 9)) as tk").selectExpr("tk", "tk as v");
    Dataset<Row> rows = generate(100, "n as k");
    Dataset<Row> result = lookup(rows, table);
    assertEquals(Route.PARTITIONED, Route.of(result));
    assertSameRows(leftJoin(rows, table), result);
    assertEquals(Route.BROADCAST, Route.in(result.queryExecution().executedPlan()));
  }

  private static int partitions(Dataset<Row> result) {
    return result.queryExecution().toRdd().getNumPartitions();
  }
}
