package jcuhash.spark;

import static jcuhash.spark.Seqs.seq;

import java.util.List;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.Seq;

/**
 * Runs an {@link Index}. A key's id is its rank by {@link KeyOrder}.
 *
 * <ol>
 *   <li>A shuffle gives each partition one range of that order. Only this step reads the child.
 *   <li>A job counts the distinct keys of each range, which tells where the range's ids start. The
 *       driver holds one number for each.
 *   <li>The query's own tasks read the shuffle again, and number the keys.
 * </ol>
 */
@SuppressWarnings("serial")
final class IndexExec extends PhysicalNode {
  private final Seq<Attribute> keys;
  private final Attribute id;
  private final int partitions;
  private final SparkPlan child;

  IndexExec(Seq<Attribute> keys, Attribute id, int partitions, SparkPlan child) {
    this.keys = keys;
    this.id = id;
    this.partitions = partitions;
    this.child = child;
  }

  @Override
  public Seq<Attribute> output() {
    return Index.outputOf(keys, id);
  }

  @Override
  public AttributeSet producedAttributes() {
    return id.references();
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return number(child.execute().toJavaRDD(), Field.of(keys.head(), child.output()), partitions)
        .rdd();
  }

  private static JavaRDD<InternalRow> number(JavaRDD<InternalRow> rows, Field key, int ranges) {
    JavaRDD<long[]> blocks =
        rows.mapPartitionsToPair(part -> new KeyBlocks(part, key, ranges))
            .partitionBy(new HashPartitioner(ranges))
            .values();
    List<Long> counts =
        blocks.mapPartitions(part -> List.of(Numbering.count(part)).iterator()).collect();
    long[] firstIds = new long[ranges + 1];
    for (int at = 0; at < ranges; at++) {
      firstIds[at + 1] = firstIds[at] + counts.get(at);
    }
    return blocks.mapPartitionsWithIndex(
        (at, part) -> new Numbering(part, firstIds[at], firstIds[at + 1], key.type()), false);
  }

  @Override
  public Seq<SparkPlan> children() {
    return seq(List.of(child));
  }

  @Override
  List<Object> arguments() {
    return List.of(keys, id, partitions, child);
  }

  @Override
  @SuppressWarnings("unchecked")
  SparkPlan create(Object[] arguments) {
    return new IndexExec(
        (Seq<Attribute>) arguments[0],
        (Attribute) arguments[1],
        (Integer) arguments[2],
        (SparkPlan) arguments[3]);
  }
}
