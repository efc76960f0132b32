package jcuhash.spark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.Dependency;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.internal.SQLConf;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/**
 * Has a task for each of some ranges of codes, above shuffles that have been written. The ranges
 * follow from the measured sizes, as the partitions of an adaptive query do.
 */
@SuppressWarnings("serial")
final class RangeRdd<T> extends RDD<T> {
  /** A task that gets less spends most of its time on starting. */
  private static final long LEAST_TASK_BYTES = 1 << 20;

  /** A range ends once its table has this many compressed bytes, so that it stays in a cache. */
  private static final long TABLE_BYTES = 4 << 20;

  /** What the task of a partition does with its range. */
  interface Work<T> extends Serializable {
    Iterator<T> apply(int partition, CodeRange range);
  }

  private record Part(int index, CodeRange range) implements Partition {}

  private final transient List<CodeRange> ranges;
  private final Work<T> work;

  RangeRdd(List<BlockShuffle> shuffles, List<CodeRange> ranges, ClassTag<T> type, Work<T> work) {
    super(
        shuffles.get(0).dependency.rdd().context(),
        Seqs.<Dependency<?>>seq(shuffles.stream().map(shuffle -> shuffle.dependency).toList()),
        type);
    this.ranges = ranges;
    this.work = work;
  }

  /** Waits for the shuffles, of which the first is held in tables, and merges small buckets. */
  static List<CodeRange> plan(List<BlockShuffle> shuffles, SQLConf settings) {
    List<long[]> sizes;
    try {
      sizes = shuffles.stream().map(BlockShuffle::awaitBytes).toList();
    } finally {
      shuffles.forEach(BlockShuffle::cancel);
    }
    int buckets = shuffles.get(0).buckets;
    int cores = shuffles.get(0).dependency.rdd().context().defaultParallelism();
    long share = sizes.stream().flatMapToLong(Arrays::stream).sum() / cores;
    long advised = (Long) settings.getConf(SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES());
    boolean merges =
        settings.adaptiveExecutionEnabled() && settings.coalesceShufflePartitionsEnabled();
    long taskBytes = merges ? Math.min(Math.max(share, LEAST_TASK_BYTES), advised) : -1;

    List<CodeRange> ranges = new ArrayList<>();
    for (int first = 0, end = 0; first < buckets; first = end) {
      long all = 0;
      long table = 0;
      do {
        table += sizes.get(0)[end];
        for (long[] bytes : sizes) {
          all += bytes[end];
        }
      } while (++end < buckets && all + all / (end - first) <= taskBytes && table < TABLE_BYTES);
      ranges.add(CodeRange.ofBuckets(first, end, buckets));
    }
    return ranges;
  }

  @Override
  public Partition[] getPartitions() {
    return IntStream.range(0, ranges.size())
        .mapToObj(index -> new Part(index, ranges.get(index)))
        .toArray(Partition[]::new);
  }

  @Override
  public scala.collection.Iterator<T> compute(Partition part, TaskContext task) {
    return CollectionConverters.asScala(work.apply(part.index(), ((Part) part).range()));
  }
}
