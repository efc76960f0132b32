package jcuhash.spark;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * The ways of a table to the rows, each with a broadcast threshold that sends any table that way.
 */
enum Route {
  BROADCAST(Long.MAX_VALUE),
  PARTITIONED(-1);

  final long threshold;

  Route(long threshold) {
    this.threshold = threshold;
  }

  /** The one that a lookup takes, as the lineage of its RDD shows. */
  static Route of(Dataset<Row> result) {
    String lineage = result.queryExecution().toRdd().toDebugString();
    return lineage.contains("ZippedPartitionsRDD") ? PARTITIONED : BROADCAST;
  }
}
