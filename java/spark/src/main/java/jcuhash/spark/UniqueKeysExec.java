package jcuhash.spark;

import static jcuhash.spark.Seqs.list;
import static jcuhash.spark.Seqs.seq;

import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Ascending$;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.ClusteredDistribution;
import org.apache.spark.sql.catalyst.plans.physical.Distribution;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Checks a table for repeated keys where one of Spark's own joins runs the lookup. Spark partitions
 * and sorts the rows by key, and this operator compares each with the next.
 */
@SuppressWarnings("serial")
final class UniqueKeysExec extends PhysicalNode {
  private final Seq<Attribute> keys;
  private final SparkPlan child;

  UniqueKeysExec(Seq<Attribute> keys, SparkPlan child) {
    this.keys = keys;
    this.child = child;
  }

  @Override
  public Seq<Distribution> requiredChildDistribution() {
    return seq(List.of(new ClusteredDistribution(seq(list(keys)), false, Option.empty())));
  }

  @Override
  public Seq<Seq<SortOrder>> requiredChildOrdering() {
    List<SortOrder> ascending =
        list(keys).stream()
            .map(key -> new SortOrder(key, Ascending$.MODULE$, NullsFirst$.MODULE$, seq(List.of())))
            .toList();
    return seq(List.of(seq(ascending)));
  }

  @Override
  public Seq<Attribute> output() {
    return child.output();
  }

  @Override
  public Partitioning outputPartitioning() {
    return child.outputPartitioning();
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return child.outputOrdering();
  }

  @Override
  public RDD<InternalRow> doExecute() {
    Field key = Field.of(keys.head(), child.output());
    return child.execute().toJavaRDD().mapPartitions(rows -> new Checked(rows, key)).rdd();
  }

  /** Holds each row back until it has seen the next, so that no limit lets a repeated key pass. */
  private static final class Checked implements Iterator<InternalRow> {
    private final Iterator<InternalRow> sorted;
    private final Field key;
    private @Nullable InternalRow held;

    Checked(Iterator<InternalRow> sorted, Field key) {
      this.sorted = sorted;
      this.key = key;
      this.held = take();
    }

    @Override
    public boolean hasNext() {
      return held != null;
    }

    @Override
    public InternalRow next() {
      InternalRow row = held;
      if (row == null) {
        throw new NoSuchElementException();
      }
      held = take();
      if (held != null && key.read(held) == key.read(row)) {
        throw UniqueKeys.repeated(key.read(row), key.name());
      }
      return row;
    }

    private @Nullable InternalRow take() {
      return sorted.hasNext() ? sorted.next().copy() : null;
    }
  }

  @Override
  public Seq<SparkPlan> children() {
    return seq(List.of(child));
  }

  @Override
  List<Object> arguments() {
    return List.of(keys, child);
  }

  @Override
  @SuppressWarnings("unchecked")
  SparkPlan create(Object[] arguments) {
    return new UniqueKeysExec((Seq<Attribute>) arguments[0], (SparkPlan) arguments[1]);
  }
}
