package jcuhash.spark;

import static jcuhash.spark.Results.assertLookupIsJoin;
import static jcuhash.spark.Results.assertSameRows;
import static jcuhash.spark.Results.leftJoin;
import static jcuhash.spark.Results.lines;
import static jcuhash.spark.Results.lookup;
import static jcuhash.spark.SparkTables.index;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.udf;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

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

  /** The optimizer turns some of these into inner joins, and moves filters to the table's side. */
  @ParameterizedTest
  @EnumSource
  void anyFilterMayFollow(Route route) {
    take(route);
    for (String filter :
        List.of(
            "k < 100 and v is null", "v > n and k > 20", "v > (select max(id) from range(50))")) {
      Dataset<Row> result = lookup(rows, table).where(filter);
      assertEquals(route, Route.of(result), filter);
      assertSameRows(leftJoin(rows, table).where(filter), result);
    }
    assertSameAfter(result -> result.where("v in (select id * 3 from range(20))"));
  }

  @ParameterizedTest
  @CsvSource({"BROADCAST, true", "PARTITIONED, false"})
  void rowsMayBeTheirOwnTable(Route route, boolean adaptive) {
    take(route);
    set("spark.sql.adaptive.enabled", adaptive);
    Dataset<Row> own = generate(20, "n as tk", "3 * n as k", "-n as v");
    assertSameRows(
        own.as("a")
            .join(own.as("b"), col("a.k").equalTo(col("b.tk")), "left")
            .select(col("a.tk"), col("a.k"), col("a.v").as("mine"), col("b.v")),
        lookup(own.withColumnRenamed("v", "mine"), own));
    assertSameRows(
        own.select("tk", "v"), SparkTables.lookup(own.select("tk"), "tk", own, "tk", "v"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anIndexJoinsItself(boolean adaptive) {
    set("spark.sql.adaptive.enabled", adaptive);
    Dataset<Row> ids = index(index(rows, "k").drop("id"), "k");
    Dataset<Row> copy = spark.createDataFrame(index(rows, "k").collectAsList(), ids.schema());
    UnaryOperator<Dataset<Row>> selfJoin =
        side -> side.as("a").join(side.as("b"), col("a.k").equalTo(col("b.id")));
    assertSameRows(selfJoin.apply(copy), selfJoin.apply(ids));
    assertSameRows(copy.union(copy), ids.union(ids));
  }

  /** The lookups share one broadcast, and each has its own filter on it. */
  @Test
  void lookupsMayShareABroadcast() {
    take(Route.BROADCAST);
    assertSameAfter(result -> result.where("v < 30").union(result.where("v > 60")));
  }

  /** Each reading of the input gives other keys, so a second reading would show. */
  @Test
  void inputsMayBeRandom() {
    UDF0<Long> draw = () -> ThreadLocalRandom.current().nextLong();
    Dataset<Row> random =
        generate(100, "n")
            .withColumn("k", udf(draw, DataTypes.LongType).asNondeterministic().apply());
    assertEquals(
        RowFactory.create(100L, 4_950L),
        index(random, "k").selectExpr("count(k)", "sum(id)").first());
    take(Route.PARTITIONED);
    Dataset<Row> result = lookup(random.selectExpr("k & 7 as k"), generate(8, "n as tk", "n as v"));
    assertEquals(100, result.where("v = k").count());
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

  @Test
  void anIndexMayBeCachedOrCheckpointed() {
    List<String> ids = lines(index(rows, "k"));
    assertEquals(ids, lines(index(rows, "k").localCheckpoint()));
    assertEquals(ids, lines(index(rows.cache(), "k").cache()));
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
