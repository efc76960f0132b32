package jcuhash.spark;

import static jcuhash.spark.Seqs.list;
import static jcuhash.spark.Seqs.seq;

import java.util.List;
import org.apache.spark.sql.execution.SparkPlan;
import org.json4s.JValue;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import scala.collection.immutable.IndexedSeq;

/** The base of our physical operators. */
@SuppressWarnings("serial") // Plans travel only between the processes of one application.
abstract class PhysicalNode extends SparkPlan implements CaseClass {
  /** Calls the constructor. */
  abstract SparkPlan create(Object[] arguments);

  /** An operator belongs to the session that is active when it is constructed. */
  @Override
  public SparkPlan makeCopy(Object[] arguments) {
    return session() == null ? create(arguments) : session().withActive(() -> create(arguments));
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return makeCopy(argumentsWith(children));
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

  @Override
  public scala.collection.immutable.List<Tuple2<String, JValue>> jsonFields() {
    return CaseClass.asJson(argString(Integer.MAX_VALUE));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return isCopyOf(other);
  }

  @Override
  public int hashCode() {
    return arguments().hashCode();
  }
}
