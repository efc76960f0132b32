package jcuhash.spark;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.BROADCAST;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * The ways of a table to the rows, each with a broadcast threshold that sends any table that way.
 */
enum Route {
  BROADCAST(Long.MAX_VALUE),
  PARTITIONED(-1);

  final long threshold;

  Route(long threshold) {
    this.threshold = threshold;
  }

  /** The one that Spark plans for a lookup before it has run anything. */
  static Route of(Dataset<Row> result) {
    return in(result.queryExecution().sparkPlan());
  }

  /** Fails if the plan has a lookup that takes neither. */
  static Route in(SparkPlan plan) {
    Matcher lookup =
        Pattern.compile("(JCuHashLookup)|JCuHashColumnarLookup|BroadcastHashJoin")
            .matcher(plan.toString());
    assertTrue(lookup.find(), plan::toString);
    return lookup.group(1) == null ? BROADCAST : PARTITIONED;
  }
}
