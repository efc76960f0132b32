package jcuhash.spark;

import static jcuhash.spark.Seqs.concat;
import static jcuhash.spark.Seqs.list;
import static jcuhash.spark.Seqs.seq;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Chooses the physical operators for our logical nodes. Spark asks it before its own strategies,
 * and in an adaptive query again after each stage, with the sizes that the stage measured.
 *
 * <p>A lookup that this class does not take becomes one of Spark's joins above a {@link
 * UniqueKeysExec}, which gives the same rows.
 *
 * <p>Planning is also the last moment to stop a write that would delete an input: see {@link
 * Overwrites}.
 */
final class Strategy extends SparkStrategy {
  private static final Strategy INSTANCE = new Strategy();

  private Strategy() {}

  /** Keeps the session's other strategies, and does nothing if it has this one already. */
  static void addToActiveSession() {
    Option<SparkSession> session = SparkSession.getActiveSession();
    if (session.isEmpty()) {
      return;
    }
    ExperimentalMethods methods = session.get().experimental();
    synchronized (methods) {
      if (!methods.extraStrategies().contains(INSTANCE)) {
        methods.extraStrategies_$eq(concat(methods.extraStrategies(), seq(List.of(INSTANCE))));
      }
    }
  }

  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (plan instanceof InsertIntoHadoopFsRelationCommand write) {
      Overwrites.check(write);
    }
    return seq(operatorFor(plan).stream().toList());
  }

  private Optional<SparkPlan> operatorFor(LogicalPlan plan) {
    if (plan instanceof Index index) {
      int partitions = Sizes.indexPartitions(index.child);
      return Optional.of(new IndexExec(index.keys, index.id, partitions, planLater(index.child)));
    }
    if (plan instanceof UniqueKeys table) {
      return Optional.of(new UniqueKeysExec(table.keys, planLater(table.child)));
    }
    // Rows that Spark has broadcast for a join of its own can serve only that join.
    if (plan instanceof Join join && !wasBroadcast(join.left())) {
      return LookupJoin.of(join).map(lookup -> operatorFor(join, lookup));
    }
    return Optional.empty();
  }

  private SparkPlan operatorFor(Join join, LookupJoin lookup) {
    LogicalPlan table = lookup.table().child;
    boolean broadcast = wasBroadcast(table) || Sizes.fitsBroadcast(table);
    SparkPlan operator =
        new LookupExec(
            broadcast ? LookupExec.Route.BROADCAST : LookupExec.Route.PARTITIONED,
            join.joinType(),
            lookup.rowKeys(),
            lookup.table().keys,
            lookup.values(),
            lookup.tableFilters(),
            planLater(join.left()),
            planLater(table));
    for (Expression condition : list(lookup.resultFilters())) {
      operator = new FilterExec(condition, operator);
    }
    return operator;
  }

  /** Whether an adaptive query has begun to broadcast the plan, which it cannot undo. */
  private static boolean wasBroadcast(LogicalPlan plan) {
    return plan instanceof LogicalQueryStage stage
        && stage.physicalPlan() instanceof BroadcastQueryStageExec;
  }
}
