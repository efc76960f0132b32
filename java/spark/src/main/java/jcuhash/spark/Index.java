package jcuhash.spark;

import java.util.List;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/**
 * The plan of {@link SparkTables#index}. A key's id is its rank by {@link KeyOrder}. One shuffle
 * gives each partition a range of that order, a first job counts the ranges' distinct keys, and the
 * scan numbers them. The driver holds one number for each partition.
 */
final class Index extends Relation {
  private static final StructField ID =
      DataTypes.createStructField("id", DataTypes.LongType, false);

  private final ValueType type;

  /** The keys that are not null, as longs. */
  private final Dataset<Row> keys;

  private Index(Source rows, int key, StructField field) {
    super(
        rows,
        List.of(new StructField(field.name(), field.dataType(), false, field.metadata()), ID));
    this.type = ValueType.of(field.dataType()).orElseThrow();
    this.keys = rows.withKey(key).select(Source.wideKey(key));
  }

  static Index of(Source rows, String key) {
    int place = rows.key(key);
    if (rows.sameName(key, ID.name())) {
      throw new IllegalArgumentException(
          "the key column is named \"%s\", as the result's new one would be: rename it"
              .formatted(key));
    }
    return new Index(rows, place, rows.field(place));
  }

  @Override
  public long sizeInBytes() {
    return (long) (2 * bytesOf(keys));
  }

  @Override
  JavaRDD<InternalRow> scan(int[] places) {
    Dataset<Row> input = unplanned(keys);
    int partitions = partitions(bytesOf(input));
    JavaRDD<long[]> blocks =
        internalRows(input)
            .mapPartitionsToPair(part -> new KeyBlocks(part, partitions))
            .partitionBy(new HashPartitioner(partitions))
            .values();
    List<Long> counts =
        blocks.mapPartitions(part -> List.of(Numbering.count(part)).iterator()).collect();
    long[] firstIds = new long[partitions + 1];
    for (int at = 0; at < partitions; at++) {
      firstIds[at + 1] = firstIds[at] + counts.get(at);
    }
    ValueType keyType = type;
    return blocks.mapPartitionsWithIndex(
        (at, part) -> new Numbering(part, firstIds[at], firstIds[at + 1], keyType, places), false);
  }

  @Override
  public String toString() {
    return "JCuHashIndex";
  }
}
