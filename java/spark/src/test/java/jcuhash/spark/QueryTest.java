package jcuhash.spark;

import static jcuhash.spark.Results.assertLookupIsJoin;
import static jcuhash.spark.Results.assertSameRows;
import static jcuhash.spark.Results.leftJoin;
import static jcuhash.spark.Results.lines;
import static jcuhash.spark.Results.lookup;
import static jcuhash.spark.SparkTables.index;
import static org.apache.spark.sql.functions.col;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Lookups as parts of larger queries. */
class QueryTest extends OnCluster {
  private Dataset<Row> rows;
  private Dataset<Row> table;

  @BeforeEach
  void makeInputs() {
    rows = generate(500, "n", "nullif(pmod(xxhash64(n), 300), 1) as k", "string(n) as text");
    table = generate(200, "n as tk", "nullif(n * n % 101, 4) as v");
  }

  @ParameterizedTest
  @EnumSource
  void anyColumnsMayBeSelected(Route route) {
    take(route);
    assertEquals(500, lookup(rows, table).count());
    assertSameAfter(result -> result.select("text"));
    assertSameAfter(result -> result.select("v"));
    assertSameAfter(result -> result.select("v", "text", "k", "v"));
    assertSameAfter(result -> result.where("v > 50").select("n"));
  }

  @ParameterizedTest
  @EnumSource
  void oneTaskMayTakeAllPartitions(Route route) {
    take(route);
    assertSameAfter(result -> result.coalesce(1));
  }

  @ParameterizedTest
  @CsvSource({"BROADCAST, true", "BROADCAST, false", "PARTITIONED, true", "PARTITIONED, false"})
  void inputsMayBeEmpty(Route route, boolean adaptive) {
    take(route);
    set("spark.sql.adaptive.enabled", adaptive);
    assertEquals(List.of(), lookup(rows.limit(0), table).collectAsList());
    assertEquals(List.of(), lookup(foundEmpty(rows, "n"), table).collectAsList());
    assertEquals(List.of(), lookup(rows.limit(0), table.limit(0)).collectAsList());
    List<String> withoutValues = lines(leftJoin(rows, table.limit(0)));
    assertEquals(withoutValues, lines(lookup(rows, table.limit(0))));
    assertEquals(withoutValues, lines(lookup(rows, foundEmpty(table, "tk"))));
  }

  /** Spark then leaves out our shuffle, and may want to merge the partitions of the earlier one. */
  @ParameterizedTest
  @CsvSource({"BROADCAST, true", "PARTITIONED, true", "PARTITIONED, false"})
  void inputsMayBePartitionedByTheirKeysAlready(Route route, boolean adaptive) {
    take(route);
    set("spark.sql.adaptive.enabled", adaptive);
    assertLookupIsJoin(rows.groupBy("k").count(), table.groupBy("tk").max("v").toDF("tk", "v"));
  }

  @Test
  void inputsMayHaveOneRowOrOneKey() {
    take(Route.PARTITIONED);
    set("spark.sql.shuffle.partitions", 1);
    assertLookupIsJoin(generate(9, "n", "7 as k"), table);
    assertLookupIsJoin(rows, table.selectExpr("max(tk) - 150 as tk", "max(v) as v"));
  }

  @ParameterizedTest
  @EnumSource
  void lookupsChain(Route route) {
    take(route);
    assertSameRows(
        leftJoin(leftJoin(rows, table).toDF("n", "first", "text", "k"), table),
        lookup(lookup(rows, table).toDF("n", "first", "text", "k"), table));
    Dataset<Row> keys = generate(250, "n as k");
    assertSameRows(
        leftJoin(rows, leftJoin(keys, table).toDF("tk", "v")),
        lookup(rows, lookup(keys, table).toDF("tk", "v")));
  }

  @ParameterizedTest
  @EnumSource
  void anIndexServesAsTheTable(Route route) {
    take(route);
    Dataset<Row> ids = index(rows, "k");
    assertSameRows(
        leftJoin(rows, ids.toDF("tk", "v")).withColumnRenamed("v", "id"),
        SparkTables.lookup(rows, "k", ids, "k", "id"));
  }

  /** The sides differ only in which columns they take, and Spark reuses what looks the same. */
  @ParameterizedTest
  @CsvSource({"BROADCAST, true", "BROADCAST, false", "PARTITIONED, true", "PARTITIONED, false"})
  void aResultJoinsItself(Route route, boolean adaptive) {
    take(route);
    set("spark.sql.adaptive.enabled", adaptive);
    assertSameAfter(
        result ->
            result
                .as("a")
                .join(result.as("b"), col("a.k").equalTo(col("b.v")))
                .select("a.k", "b.v"));
  }

  @ParameterizedTest
  @EnumSource
  void aResultMayBeCachedOrCheckpointed(Route route) {
    take(route);
    Dataset<Row> cached = lookup(rows, table).cache();
    assertEquals(500, cached.count());
    assertSameRows(leftJoin(rows, table), cached);
    assertSameRows(leftJoin(rows, table), lookup(rows, table).localCheckpoint());
  }

  @ParameterizedTest
  @EnumSource
  void inputsAndResultMayBeParquet(Route route, @TempDir Path folder) {
    take(route);
    Dataset<Row> result = lookup(stored(rows, folder, "rows"), stored(table, folder, "table"));
    assertSameRows(leftJoin(rows, table), stored(result, folder, "result"));
  }

  private void assertSameAfter(UnaryOperator<Dataset<Row>> query) {
    assertSameRows(query.apply(leftJoin(rows, table)), query.apply(lookup(rows, table)));
  }

  /** No rows, which shows only once a shuffle has run. */
  private static Dataset<Row> foundEmpty(Dataset<Row> dataset, String column) {
    return dataset.where(col(column).lt(0)).distinct();
  }

  private Dataset<Row> stored(Dataset<Row> dataset, Path folder, String name) {
    String path = folder.resolve(name).toString();
    dataset.write().parquet(path);
    return spark.read().parquet(path);
  }
}
