package jcuhash.spark;

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/** Whether a table is broadcast, under the settings of the planning session. */
final class Sizes {
  /**
   * A table that was estimated to be under the threshold may prove this many times as large. Spark
   * would have broadcast it too, by the size of its compressed files.
   */
  private static final int UNDERESTIMATE = 5;

  /** The rows of a columnar lookup's table lie in one array. */
  private static final long MOST_COLUMNAR_BYTES = 1 << 28;

  private Sizes() {}

  /**
   * An estimate can be wildly low. So it counts only in an adaptive query, which measures the table
   * in the shuffle of {@link UniqueKeysExec} and plans again, or where the rows are known to be
   * few.
   */
  static boolean fitsBroadcast(LogicalPlan table) {
    SQLConf settings = SQLConf.get();
    double threshold = settings.autoBroadcastJoinThreshold();
    if (table instanceof LogicalQueryStage stage && stage.stats().isRuntime()) {
      Option<Object> adaptive = settings.getConf(SQLConf.ADAPTIVE_AUTO_BROADCASTJOIN_THRESHOLD());
      boolean wasThoughtSmall = bytesOf(stage.logicalPlan()) <= threshold;
      double measured = adaptive.isDefined() ? (Long) adaptive.get() : threshold;
      return bytesOf(table) <= (wasThoughtSmall ? UNDERESTIMATE * threshold : measured);
    }
    boolean isBounded = table.maxRows().exists(rows -> (Long) rows <= threshold / Long.BYTES);
    return bytesOf(table) <= threshold && (settings.adaptiveExecutionEnabled() || isBounded);
  }

  static boolean willBeMeasured(LogicalPlan table) {
    return table instanceof LogicalQueryStage stage
        ? !stage.stats().isRuntime()
        : SQLConf.get().adaptiveExecutionEnabled();
  }

  static boolean fitsOneArray(LogicalPlan table) {
    return bytesOf(table) <= MOST_COLUMNAR_BYTES;
  }

  /** Spark's estimate or measurement, which is huge where it has neither. */
  private static double bytesOf(LogicalPlan plan) {
    return plan.stats().sizeInBytes().toDouble();
  }
}
