package jcuhash.spark;

import static jcuhash.spark.Failures.assertActionFails;
import static jcuhash.spark.Results.lookup;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A key that a table holds twice. */
class RepeatedKeyTest extends OnCluster {
  private static final String MESSAGE = "table holds the key -77 twice in its column \"tk\"";

  @ParameterizedTest
  @EnumSource
  void isNamedWithinABatch(Route route) {
    take(route);
    Dataset<Row> table = generate(100, "int(if(n = 80, -77, -n)) as tk", "n as v");
    assertActionFails(MESSAGE, lookup(generate(100, "-n as k"), table)::collectAsList);
  }

  @ParameterizedTest
  @EnumSource
  void isNamedAcrossBatches(Route route) {
    take(route);
    int length = 2 * Cluster.SHUFFLE_PARTITIONS * Batches.ROWS;
    Dataset<Row> table =
        generate(length, "if(n = %d, -77, -n) as tk".formatted(length - 1), "n as v").coalesce(1);
    assertActionFails(MESSAGE, lookup(generate(100, "-n as k"), table)::collectAsList);
  }

  @ParameterizedTest
  @EnumSource
  void isNamedThoughItsValuesAreNull(Route route) {
    take(route);
    Dataset<Row> table = generate(2, "-77 as tk", "double(null) as v");
    assertActionFails(MESSAGE, lookup(generate(100, "-n as k"), table)::collectAsList);
  }

  @ParameterizedTest
  @EnumSource
  void isNamedThoughNothingAsksForIt(Route route) {
    take(route);
    Dataset<Row> table = generate(2, "-77 as tk", "n as v");
    assertActionFails(MESSAGE, lookup(generate(1, "n as k"), table)::count);
  }

  /** Only one of the two rows passes the filter. */
  @ParameterizedTest
  @EnumSource
  void isNamedThoughAFilterLeavesOne(Route route) {
    take(route);
    Dataset<Row> table = generate(2, "-77 as tk", "n as v");
    assertActionFails(
        MESSAGE, lookup(generate(100, "-n as k"), table).where("v = 1")::collectAsList);
  }

  /** A constant key leaves the join without a condition, so Spark runs it, and limits the table. */
  @Test
  void isNamedWhereSparksOwnJoinRuns() {
    Dataset<Row> table = generate(2, "-77 as tk", "n as v");
    Dataset<Row> first = lookup(generate(3, "-77 as k"), table).limit(1);
    String plan = first.queryExecution().sparkPlan().toString();
    assertTrue(plan.contains("JCuHashUniqueKeys"), plan);
    assertActionFails(MESSAGE, first::collectAsList);
  }
}
