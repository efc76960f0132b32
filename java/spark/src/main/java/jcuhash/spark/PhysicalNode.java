package jcuhash.spark;

import static jcuhash.spark.Seqs.list;
import static jcuhash.spark.Seqs.seq;

import java.util.List;
import org.apache.spark.sql.execution.SparkPlan;
import org.json4s.JString;
import org.json4s.JValue;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import scala.collection.immutable.IndexedSeq;

/**
 * The base of our physical operators. Like {@link LogicalNode}, it makes a Java class behave as the
 * Scala case class that Spark expects.
 */
@SuppressWarnings("serial") // Plans travel only between the processes of one application.
abstract class PhysicalNode extends SparkPlan {
  /** The constructor's arguments, of which the children are the last. */
  abstract List<Object> arguments();

  /** Calls the constructor. */
  abstract SparkPlan create(Object[] arguments);

  /** An operator belongs to the session that is active when it is constructed. */
  @Override
  public SparkPlan makeCopy(Object[] arguments) {
    return session() == null ? create(arguments) : session().withActive(() -> create(arguments));
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    Object[] arguments = arguments().toArray();
    int count = children.length();
    System.arraycopy(list(children).toArray(), 0, arguments, arguments.length - count, count);
    return makeCopy(arguments);
  }

  @Override
  public SparkPlan clone() {
    List<SparkPlan> children = list(children()).stream().map(SparkPlan::clone).toList();
    SparkPlan copy = withNewChildrenInternal(seq(children).toIndexedSeq());
    copy.copyTagsFrom(this);
    return copy;
  }

  @Override
  public String nodeName() {
    return "JCuHash" + super.nodeName();
  }

  /** For {@code toJSON}. Spark would read the field names from a Scala constructor. */
  @Override
  public scala.collection.immutable.List<Tuple2<String, JValue>> jsonFields() {
    JValue arguments = new JString(argString(Integer.MAX_VALUE));
    return seq(List.of(new Tuple2<>("arguments", arguments))).toList();
  }

  @Override
  public int productArity() {
    return arguments().size();
  }

  @Override
  public Object productElement(int place) {
    return arguments().get(place);
  }

  @Override
  public boolean canEqual(@Nullable Object other) {
    return getClass().isInstance(other);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PhysicalNode node
        && canEqual(node)
        && arguments().equals(node.arguments());
  }

  @Override
  public int hashCode() {
    return arguments().hashCode();
  }
}
