package jcuhash.spark;

import static jcuhash.spark.Results.leftJoin;
import static jcuhash.spark.Results.lines;
import static jcuhash.spark.Results.lookup;
import static jcuhash.spark.SparkTables.index;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A result in a session other than the one that made it. No session has any setting for it. */
class SessionsTest extends OnCluster {
  private Dataset<Row> rows;
  private Dataset<Row> table;

  @BeforeEach
  void makeViews() {
    rows = generate(6, "n as k");
    table = generate(4, "n as tk", "2 * n as v");
    lookup(rows, table).createOrReplaceGlobalTempView("looked");
    leftJoin(rows, table).createOrReplaceGlobalTempView("joined");
    index(rows, "k").createOrReplaceGlobalTempView("ids");
  }

  @AfterEach
  void dropViews() {
    List.of("looked", "joined", "ids").forEach(spark.catalog()::dropGlobalTempView);
  }

  @Test
  void aNewSessionReadsAGlobalView() {
    Dataset<Row> looked = spark.newSession().table("global_temp.looked");
    assertEquals(lines(leftJoin(rows, table)), lines(looked));
    assertEquals(Route.BROADCAST, Route.of(looked));
    assertEquals(lines(index(rows, "k")), lines(spark.newSession().table("global_temp.ids")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aNewSessionMeetsAResultOnlyInASubquery(boolean adaptive) {
    set("spark.sql.adaptive.enabled", adaptive);
    String query =
        """
        select id, (select max(v) from global_temp.%1$s), (select sum(v) from global_temp.%1$s where k = id)
        from range(5) where id in (select v from global_temp.%1$s)
        """;
    assertEquals(
        lines(spark.sql(query.formatted("joined"))),
        lines(newSession(adaptive).sql(query.formatted("looked"))));
    assertEquals(
        List.of("[15]"),
        lines(newSession(adaptive).sql("select (select sum(id) from global_temp.ids)")));
  }

  @Test
  void aSessionGetsTheStrategyOnce() {
    SparkSession other = spark.newSession();
    assertTrue(other.experimental().extraStrategies().isEmpty());
    index(other.table("global_temp.looked"), "k").queryExecution().executedPlan();
    assertEquals(1, other.experimental().extraStrategies().length());
  }

  /** A streaming query runs in a clone of its session. */
  @Test
  void aStreamJoinsResults(@TempDir Path folder) throws TimeoutException, StreamingQueryException {
    String path = folder.resolve("keys").toString();
    rows.write().parquet(path);
    SparkSession other = spark.newSession();
    other
        .readStream()
        .schema(rows.schema())
        .parquet(path)
        .join(other.table("global_temp.looked"), "k")
        .join(other.table("global_temp.ids"), "k")
        .writeStream()
        .format("memory")
        .queryName("streamed")
        .trigger(Trigger.AvailableNow())
        .start()
        .awaitTermination();
    assertEquals(
        lines(leftJoin(rows, table).join(index(rows, "k"), "k")), lines(other.table("streamed")));
  }

  private SparkSession newSession(boolean adaptive) {
    SparkSession other = spark.newSession();
    other.conf().set("spark.sql.adaptive.enabled", adaptive);
    return other;
  }
}
