package jcuhash.spark;

import static jcuhash.spark.Seqs.seq;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.json4s.JString;
import org.json4s.JValue;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * The base of our logical plan nodes, which have one child. Spark expects a node to be a Scala case
 * class, which it can take apart, copy and compare by its constructor's arguments. This class does
 * that for Java.
 *
 * <p>Spark's optimizer moves no filter or limit through a node that it does not know. It does drop
 * the child's columns that neither the node's arguments nor the plan above refer to.
 */
@SuppressWarnings("serial") // Plans travel only between the processes of one application.
abstract class LogicalNode extends LogicalPlan implements Serializable {
  final LogicalPlan child;

  /**
   * A plan can reach a session that has never called this library, as through a global view. Every
   * session copies a plan before it plans it, and is the active session while it does. So adding
   * the strategy here means that no session meets one of these nodes without it.
   */
  LogicalNode(LogicalPlan child) {
    this.child = child;
    Strategy.addToActiveSession();
  }

  /** The constructor's arguments, of which the child is the last. */
  abstract List<Object> arguments();

  /** Calls the constructor. */
  @Override
  public abstract LogicalPlan makeCopy(Object[] arguments);

  @Override
  public Seq<LogicalPlan> children() {
    return seq(List.of(child));
  }

  @Override
  public LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
    Object[] arguments = arguments().toArray();
    arguments[arguments.length - 1] = children.head();
    return makeCopy(arguments);
  }

  @Override
  public LogicalPlan clone() {
    LogicalPlan copy = withNewChildrenInternal(seq(List.of(child.clone())).toIndexedSeq());
    copy.copyTagsFrom(this);
    return copy;
  }

  /**
   * Hides the child's {@code _metadata}, so that after a lookup the name means that of the rows.
   */
  @Override
  public Seq<Attribute> metadataOutput() {
    return seq(List.of());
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
    return other instanceof LogicalNode node
        && canEqual(node)
        && arguments().equals(node.arguments());
  }

  @Override
  public int hashCode() {
    return arguments().hashCode();
  }
}
