package jcuhash.spark;

import static jcuhash.spark.Seqs.concat;
import static jcuhash.spark.Seqs.list;
import static jcuhash.spark.Seqs.seq;

import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.physical.BroadcastDistribution;
import org.apache.spark.sql.catalyst.plans.physical.ClusteredDistribution;
import org.apache.spark.sql.catalyst.plans.physical.Distribution;
import org.apache.spark.sql.catalyst.plans.physical.IdentityBroadcastMode$;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.plans.physical.UnspecifiedDistribution$;
import org.apache.spark.sql.execution.SparkPlan;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Runs a {@link LookupJoin}: a task builds a {@link ValueTable} and streams its rows through a
 * {@link Probe}. The operator only states how its inputs must be distributed. Spark adds the
 * broadcast or the shuffles, so it also measures, reuses and merges them.
 */
@SuppressWarnings("serial")
final class LookupExec extends PhysicalNode {
  /** How the table gets to the rows. */
  enum Route {
    /** Each executor gets the whole table, and the rows stay where they are. */
    BROADCAST,
    /** Both are partitioned by key. */
    PARTITIONED
  }

  private final Route route;
  private final JoinType joinType;
  private final Seq<Expression> rowKeys;
  private final Seq<Attribute> tableKeys;
  private final Seq<Attribute> values;
  private final Seq<Expression> tableFilters;
  private final SparkPlan rows;
  private final SparkPlan table;

  LookupExec(
      Route route,
      JoinType joinType,
      Seq<Expression> rowKeys,
      Seq<Attribute> tableKeys,
      Seq<Attribute> values,
      Seq<Expression> tableFilters,
      SparkPlan rows,
      SparkPlan table) {
    this.route = route;
    this.joinType = joinType;
    this.rowKeys = rowKeys;
    this.tableKeys = tableKeys;
    this.values = values;
    this.tableFilters = tableFilters;
    this.rows = rows;
    this.table = table;
  }

  @Override
  public Seq<Distribution> requiredChildDistribution() {
    return seq(
        switch (route) {
          case BROADCAST ->
              List.<Distribution>of(
                  UnspecifiedDistribution$.MODULE$,
                  new BroadcastDistribution(IdentityBroadcastMode$.MODULE$));
          case PARTITIONED ->
              List.<Distribution>of(
                  new ClusteredDistribution(rowKeys, false, Option.empty()),
                  new ClusteredDistribution(seq(list(tableKeys)), false, Option.empty()));
        });
  }

  @Override
  public Seq<Attribute> output() {
    List<Attribute> ofTable =
        list(concat(tableKeys, values)).stream()
            .map(column -> keepsUnmatched() ? column.withNullability(true) : column)
            .toList();
    return concat(rows.output(), seq(ofTable));
  }

  @Override
  public Partitioning outputPartitioning() {
    return rows.outputPartitioning();
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return rows.outputOrdering();
  }

  @Override
  public RDD<InternalRow> doExecute() {
    var layout = new ValueTable.Layout(table.output(), tableKeys.head(), values, tableFilters);
    var shape =
        new Probe.Shape(rows.output(), rowKeys.head(), concat(tableKeys, values), keepsUnmatched());
    JavaRDD<InternalRow> input = rows.execute().toJavaRDD();
    return switch (route) {
      case BROADCAST -> throughBroadcast(input, shape, table.executeBroadcast(), layout).rdd();
      case PARTITIONED ->
          throughPartitions(input, shape, table.execute().toJavaRDD(), layout).rdd();
    };
  }

  private static JavaRDD<InternalRow> throughBroadcast(
      JavaRDD<InternalRow> input,
      Probe.Shape shape,
      Broadcast<InternalRow[]> tableRows,
      ValueTable.Layout layout) {
    // The broadcast's own id will not do: two lookups with different filters can share a broadcast.
    UUID id = UUID.randomUUID();
    return input.mapPartitions(
        part -> {
          ValueTable table =
              LoadedTables.borrow(
                  id,
                  device ->
                      ValueTable.of(device, layout, Arrays.asList(tableRows.value()).iterator()));
          return new Probe(part, shape, table, () -> {});
        });
  }

  private static JavaRDD<InternalRow> throughPartitions(
      JavaRDD<InternalRow> input,
      Probe.Shape shape,
      JavaRDD<InternalRow> tableRows,
      ValueTable.Layout layout) {
    return input.zipPartitions(
        tableRows,
        (part, tablePart) -> {
          ValueTable table = ValueTable.of(Tasks.device(), layout, tablePart);
          Tasks.atEnd(table::close);
          // After a coalesce, one task goes through many partitions, so it closes each table early.
          return new Probe(part, shape, table, table::close);
        });
  }

  private boolean keepsUnmatched() {
    return joinType.equals(LeftOuter$.MODULE$);
  }

  @Override
  public Seq<SparkPlan> children() {
    return seq(List.of(rows, table));
  }

  @Override
  List<Object> arguments() {
    return List.of(route, joinType, rowKeys, tableKeys, values, tableFilters, rows, table);
  }

  @Override
  @SuppressWarnings("unchecked")
  SparkPlan create(Object[] arguments) {
    return new LookupExec(
        (Route) arguments[0],
        (JoinType) arguments[1],
        (Seq<Expression>) arguments[2],
        (Seq<Attribute>) arguments[3],
        (Seq<Attribute>) arguments[4],
        (Seq<Expression>) arguments[5],
        (SparkPlan) arguments[6],
        (SparkPlan) arguments[7]);
  }
}
