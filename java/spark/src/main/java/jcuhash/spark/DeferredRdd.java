package jcuhash.spark;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.Dependency;
import org.apache.spark.OneToOneDependency;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/**
 * An RDD that is made when a job first needs it. Making ours runs jobs, and Spark asks for a scan
 * whenever it plans: for {@code explain}, and again after each stage of an adaptive query.
 */
final class DeferredRdd extends RDD<InternalRow> {
  private static final long serialVersionUID = 1;

  private final transient Supplier<RDD<InternalRow>> make;
  private @Nullable RDD<InternalRow> made;

  DeferredRdd(SparkContext context, Supplier<RDD<InternalRow>> make) {
    super(context, sequence(List.of()), ClassTag.apply(InternalRow.class));
    this.make = make;
  }

  @Override
  public Partition[] getPartitions() {
    return made().partitions();
  }

  @Override
  public Seq<Dependency<?>> getDependencies() {
    return sequence(List.of(new OneToOneDependency<>(made())));
  }

  @Override
  public Iterator<InternalRow> compute(Partition partition, TaskContext task) {
    return requireNonNull(made).iterator(partition, task);
  }

  private synchronized RDD<InternalRow> made() {
    if (made == null) {
      made = make.get();
    }
    return made;
  }

  private static Seq<Dependency<?>> sequence(List<Dependency<?>> dependencies) {
    return CollectionConverters.asScala(dependencies).toList();
  }
}
