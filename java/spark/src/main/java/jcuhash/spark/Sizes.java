package jcuhash.spark;

import static jcuhash.spark.Seqs.list;

import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MapPartitions;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/** The choices that follow from an input's size, under the settings of the planning session. */
final class Sizes {
  /**
   * An index's partition gets this much of Spark's estimate. It is a sixteenth of what Spark aims
   * at, since the estimate for a file is its compressed size.
   */
  private static final double PARTITION_BYTES = 4 << 20;

  private Sizes() {}

  /** Uses the thresholds of Spark's joins, which have one of their own for measured sizes. */
  static boolean fitsBroadcast(LogicalPlan table) {
    SQLConf settings = SQLConf.get();
    Option<Object> adaptive = settings.getConf(SQLConf.ADAPTIVE_AUTO_BROADCASTJOIN_THRESHOLD());
    long threshold =
        table.stats().isRuntime() && adaptive.isDefined()
            ? (Long) adaptive.get()
            : settings.autoBroadcastJoinThreshold();
    return bytesOf(table) <= threshold;
  }

  /**
   * How many partitions an index's shuffle gets. Adaptive execution cannot merge them, so where it
   * would, they are few from the start. A single one would have an executor hold all keys.
   */
  static int indexPartitions(LogicalPlan keys) {
    SQLConf settings = SQLConf.get();
    double most = settings.numShufflePartitions();
    if (settings.adaptiveExecutionEnabled() && settings.coalesceShufflePartitionsEnabled()) {
      int cores = SparkSession.active().sparkContext().defaultParallelism();
      most = Math.min(most, Math.max(Math.ceil(bytesOf(keys) / PARTITION_BYTES), cores));
    }
    return Math.max(2, (int) most);
  }

  /** Spark's estimate or measurement, which is huge where it has neither. */
  private static double bytesOf(LogicalPlan plan) {
    return mayMultiplyRows(plan) ? Long.MAX_VALUE : plan.stats().sizeInBytes().toDouble();
  }

  /**
   * Whether the size rests on a step such as {@code explode} or {@code flatMap}, for which Spark
   * assumes one row out for each row in.
   */
  private static boolean mayMultiplyRows(LogicalPlan plan) {
    if (plan instanceof LogicalQueryStage stage) {
      return !stage.stats().isRuntime() && mayMultiplyRows(stage.logicalPlan());
    }
    return plan instanceof Generate
        || plan instanceof MapPartitions
        || list(plan.children()).stream().anyMatch(Sizes::mayMultiplyRows);
  }
}
