package jcuhash.spark;

import static jcuhash.spark.Results.lookup;
import static jcuhash.spark.SparkTables.index;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.ExplainMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** When a result is computed, and from what. */
class LazinessTest extends OnCluster {
  @ParameterizedTest
  @EnumSource
  void noJobRunsBeforeAnAction(Route route) throws TimeoutException {
    take(route);
    String lookupOperator = route == Route.PARTITIONED ? "JCuHashLookup" : "JCuHashUniqueKeys";
    String group = "laziness " + route;
    context().setJobGroup(group, group);
    try {
      Dataset<Row> rows = generate(100, "n % 10 as k").distinct();
      Dataset<Row> result = lookup(rows, index(rows, "k").toDF("tk", "v").repartition(2));
      Dataset<Row> query = lookup(rows, result.toDF("tk", "v")).join(index(rows, "k"), "k");
      for (String mode : List.of("simple", "extended", "cost", "formatted")) {
        String plan = query.queryExecution().explainString(ExplainMode.fromString(mode));
        assertTrue(plan.contains(lookupOperator) && plan.contains("JCuHashIndex"), plan);
      }
      assertTrue(query.queryExecution().optimizedPlan().toJSON().contains("UniqueKeys"));
      assertTrue(query.queryExecution().sparkPlan().toJSON().contains("IndexExec"));
      assertEquals(0, jobsOf(group));
      assertEquals(10, result.count());
      assertNotEquals(0, jobsOf(group));
    } finally {
      context().clearJobGroup();
    }
  }

  @ParameterizedTest
  @EnumSource
  void eachQueryReadsTheInputsAsTheyAreThen(Route route) {
    take(route);
    Dataset<Row> table = saved("pairs", generate(3, "n as tk", "n as v"));
    Dataset<Row> result = lookup(generate(10, "n as k"), table);
    Dataset<Row> ids = index(table, "tk");
    assertEquals(3, result.where("v is not null").count());
    assertEquals(3, ids.count());
    generate(2, "n + 3 as tk", "n as v").write().insertInto("pairs");
    assertEquals(5, table.count());
    assertEquals(5, result.where("v is not null").count());
    assertEquals(5, ids.count());
  }

  @Test
  void theCallersDatasetMayStillBeCached() {
    Dataset<Row> rows = generate(10, "n as k");
    Dataset<Row> result = lookup(rows, generate(10, "n as tk", "n as v"));
    assertEquals(10, result.join(generate(10, "n as k"), "k").count());
    String plan = rows.cache().queryExecution().executedPlan().toString();
    assertTrue(plan.contains("InMemoryRelation"), plan);
  }

  private int jobsOf(String group) throws TimeoutException {
    spark.sparkContext().listenerBus().waitUntilEmpty(Polling.DEADLINE.toMillis());
    return context().statusTracker().getJobIdsForGroup(group).length;
  }
}
