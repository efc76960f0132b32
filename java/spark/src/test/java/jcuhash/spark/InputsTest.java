package jcuhash.spark;

import static jcuhash.spark.Results.assertIndexes;
import static jcuhash.spark.Results.assertSameRows;
import static jcuhash.spark.Results.leftJoin;
import static jcuhash.spark.Results.lines;
import static jcuhash.spark.Results.lookup;
import static jcuhash.spark.SparkTables.index;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.lit;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.function.BinaryOperator;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Observation;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Spark sees a result's inputs, as it sees a join's. */
class InputsTest extends OnCluster {
  private static final String[] FILE_COLUMNS = {
    "k", "v", "input_file_name()", "input_file_block_start()", "input_file_block_length()"
  };

  @ParameterizedTest
  @EnumSource
  void aCachedLookupIsRefreshedByAnInsert(Route route) {
    take(route);
    Dataset<Row> rows = saved("keys", generate(4, "n as k"));
    Dataset<Row> table = saved("pairs", generate(2, "n as tk", "n as v"));
    Dataset<Row> cached = lookup(rows, table).cache();
    assertEquals(List.of("[0,0]", "[1,1]", "[2,null]", "[3,null]"), lines(cached.select("*")));
    spark.sql("insert into pairs values (2, 20), (9, 90)");
    assertEquals(List.of("[0,0]", "[1,1]", "[2,20]", "[3,null]"), lines(cached.select("*")));
    spark.sql("insert into keys values (9)");
    assertSameRows(leftJoin(rows, table), cached.select("*"));
    assertTrue(plan(lookup(rows, table)).contains("InMemoryTableScan"));
  }

  /** The session that inserts plans the cache anew, though it has never made a call itself. */
  @Test
  void aCachedIndexIsRefreshedByAnotherSessionsInsert() {
    Dataset<Row> rows = saved("keys", generate(4, "n as k"));
    Dataset<Row> cached = index(rows, "k").cache();
    assertEquals(4, cached.count());
    spark.newSession().sql("insert into keys values (9)");
    assertIndexes(generate(5, "if(n = 4, 9, n) as k"), cached.select("*"));
    assertTrue(plan(index(rows, "k")).contains("InMemoryTableScan"));
  }

  @ParameterizedTest
  @CsvSource({"BROADCAST, true", "BROADCAST, false", "PARTITIONED, true", "PARTITIONED, false"})
  void observationsOnALookupsInputsCountEachRowOnce(Route route, boolean adaptive)
      throws InterruptedException {
    take(route);
    set("spark.sql.adaptive.enabled", adaptive);
    for (BinaryOperator<Dataset<Row>> call :
        List.<BinaryOperator<Dataset<Row>>>of(Results::leftJoin, Results::lookup)) {
      Observation ofRows = new Observation();
      Observation ofTable = new Observation();
      call.apply(
              counted(generate(10, "n as k"), ofRows),
              counted(generate(7, "nullif(n, 3) as tk", "n as v"), ofTable))
          .collectAsList();
      assertEquals(10, rowsOf(ofRows));
      assertEquals(7, rowsOf(ofTable));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anObservationOnAnIndexsInputCountsEachRowOnce(boolean adaptive) throws InterruptedException {
    set("spark.sql.adaptive.enabled", adaptive);
    Observation observation = new Observation();
    Dataset<Row> rows = counted(generate(10, "nullif(n % 4, 0) as k"), observation);
    assertEquals(3, index(rows, "k").count());
    assertEquals(10, rowsOf(observation));
  }

  @Test
  void aLookupsScanGetsTheFiltersAndOnlyTheColumnsInUse() {
    Dataset<Row> rows = saved("keys", generate(20, "n as k", "n as x", "n as unused"));
    Dataset<Row> table = generate(10, "n as tk", "n as v");
    for (Route route : Route.values()) {
      take(route);
      Dataset<Row> result = lookup(rows, table).where("x > 5").select("v");
      String plan = plan(result);
      assertTrue(plan.contains("PushedFilters: [IsNotNull(x), GreaterThan(x,5)]"), plan);
      assertTrue(plan.contains("ReadSchema: struct<k:bigint,x:bigint>"), plan);
      assertSameRows(leftJoin(rows, table).where("x > 5").select("v"), result);
    }
  }

  @Test
  void noFilterOrLimitChangesAnId() {
    Dataset<Row> ids = index(saved("keys", generate(50, "n as k", "n as unused")), "k");
    Dataset<Row> copy = spark.createDataFrame(ids.collectAsList(), ids.schema());
    assertSameRows(copy.where("k > 40"), ids.where("k > 40"));
    assertSameRows(copy.limit(3), ids.limit(3));
    String plan = plan(ids.where("k > 40").limit(3));
    String below = plan.substring(plan.indexOf("JCuHashIndex"));
    assertFalse(below.contains("> 40") || below.contains("Limit"), plan);
    assertTrue(below.contains("ReadSchema: struct<k:bigint>"), plan);
  }

  @Test
  void theRowsColumnsResolveOnAResult() {
    Dataset<Row> rows = generate(10, "n as k", "-n as x");
    Dataset<Row> table = generate(5, "n as tk", "n as v");
    assertSameRows(
        leftJoin(rows, table).where(rows.col("k").gt(2)).select(rows.col("x")),
        lookup(rows, table).where(rows.col("k").gt(2)).select(rows.col("x")));
    Dataset<Row> ids = index(rows, "k");
    assertSameRows(rows.select("k"), ids.select(rows.col("k")));
    assertSameRows(
        rows, SparkTables.lookup(rows, "k", ids, "k", "id").select(rows.col("k"), rows.col("x")));
    assertEquals(10, rows.join(ids, rows.col("k").equalTo(ids.col("k"))).count());
  }

  /** One task reads all four files, so one batch has rows of each. */
  @Test
  void eachRowKeepsItsInputFile() {
    set("spark.sql.files.minPartitionNum", 1);
    Dataset<Row> rows = saved("keys", generate(20, "n as k").repartition(4));
    Dataset<Row> table = generate(15, "n as tk", "n as v");
    take(Route.BROADCAST);
    Dataset<Row> joined = leftJoin(rows, table).selectExpr(FILE_COLUMNS);
    assertEquals(4, joined.drop("k", "v").distinct().count());
    assertSameRows(joined, lookup(rows, table).selectExpr(FILE_COLUMNS));
    Dataset<Row> twice = lookup(lookup(rows, table).toDF("k", "first"), table).where("v = first");
    assertSameRows(joined.where("v >= 0"), twice.selectExpr(FILE_COLUMNS));

    take(Route.PARTITIONED);
    assertSameRows(
        leftJoin(rows, table).selectExpr(FILE_COLUMNS),
        lookup(rows, table).selectExpr(FILE_COLUMNS));
    assertEquals(List.of("[]"), lines(index(rows, "k").selectExpr("input_file_name()").distinct()));
  }

  @Test
  void twoFileSourcesHaveNoInputFileButTheRowsHaveTheirMetadata() {
    Dataset<Row> rows = saved("keys", generate(6, "n as k"));
    Dataset<Row> table = saved("pairs", generate(3, "n as tk", "n as v"));
    assertThrows(AnalysisException.class, () -> leftJoin(rows, table).selectExpr(FILE_COLUMNS));
    assertThrows(AnalysisException.class, () -> lookup(rows, table).selectExpr(FILE_COLUMNS));
    for (Route route : Route.values()) {
      take(route);
      assertSameRows(
          rows.select("k", "_metadata.file_name"),
          lookup(rows, table).select("k", "_metadata.file_name"));
    }
    assertThrows(AnalysisException.class, () -> index(rows, "k").select("_metadata"));
  }

  private static Dataset<Row> counted(Dataset<Row> input, Observation observation) {
    return input.observe(observation, count(lit(1)).as("rows"));
  }

  private static long rowsOf(Observation observation) throws InterruptedException {
    Polling.until("the observation to complete", observation.future()::isCompleted);
    return (Long) observation.getAsJava().get("rows");
  }

  private static String plan(Dataset<Row> dataset) {
    return dataset.queryExecution().sparkPlan().toString();
  }
}
