package jcuhash.spark;

import static jcuhash.spark.Seqs.concat;
import static jcuhash.spark.Seqs.list;
import static jcuhash.spark.Seqs.seq;

import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataTypes;
import scala.collection.immutable.Seq;

/**
 * The logical plan of {@link SparkTables#index}: each distinct key of the child, with its id. No
 * key is null. {@link IndexExec} runs it.
 */
@SuppressWarnings("serial")
final class Index extends LogicalNode {
  private static final String ID = "id";

  final Seq<Attribute> keys;
  final Attribute id;

  private Index(Seq<Attribute> keys, Attribute id, LogicalPlan child) {
    super(child);
    this.keys = keys;
    this.id = id;
  }

  static Dataset<Row> of(Source rows, List<String> keyNames) {
    List<Attribute> keyColumns = rows.keys(keyNames);
    for (String name : keyNames) {
      if (rows.sameName(name, ID)) {
        throw new IllegalArgumentException(
            "the key column is named \"%s\", as the result's new one would be: rename it"
                .formatted(name));
      }
    }
    rows.checkDistinct(keyNames);
    Dataset<Row> keys = Datasets.select(rows.withKeys(keyColumns), keyColumns);
    Attribute rank = Datasets.newColumn("rank", DataTypes.LongType);
    // The two sides of a self-join need distinct columns. Spark can make a new copy of an alias for
    // that, but not of a column that a node of ours produces.
    Stream<Column> keyOutputs =
        keyColumns.stream().map(key -> Datasets.column(key.withNullability(false)));
    return Datasets.above(keys, child -> new Index(seq(keyColumns), rank, child))
        .select(
            Stream.concat(keyOutputs, Stream.of(Datasets.column(rank).as(ID)))
                .toArray(Column[]::new));
  }

  static Seq<Attribute> outputOf(Seq<Attribute> keys, Attribute id) {
    List<Attribute> notNull = list(keys).stream().map(key -> key.withNullability(false)).toList();
    return concat(seq(notNull), seq(List.of(id)));
  }

  @Override
  public Seq<Attribute> output() {
    return outputOf(keys, id);
  }

  @Override
  public AttributeSet producedAttributes() {
    return id.references();
  }

  @Override
  public List<Object> arguments() {
    return List.of(keys, id, child);
  }

  @Override
  @SuppressWarnings("unchecked")
  public LogicalPlan makeCopy(Object[] arguments) {
    return new Index(
        (Seq<Attribute>) arguments[0], (Attribute) arguments[1], (LogicalPlan) arguments[2]);
  }
}
