package jcuhash.spark;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.collection.immutable.Seq;

/**
 * The table of a lookup in a logical plan: the child's rows, or an error if two have the same key.
 * No key is null.
 *
 * <p>A filter on the looked-up value stays above this node, so it cannot hide a repeated key.
 */
@SuppressWarnings("serial")
final class UniqueKeys extends LogicalNode {
  final Seq<Attribute> keys;

  UniqueKeys(Seq<Attribute> keys, LogicalPlan child) {
    super(child);
    this.keys = keys;
  }

  @Override
  public Seq<Attribute> output() {
    return child.output();
  }

  @Override
  public List<Object> arguments() {
    return List.of(keys, child);
  }

  @Override
  @SuppressWarnings("unchecked")
  public LogicalPlan makeCopy(Object[] arguments) {
    return new UniqueKeys((Seq<Attribute>) arguments[0], (LogicalPlan) arguments[1]);
  }
}
