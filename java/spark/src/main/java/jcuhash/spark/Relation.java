package jcuhash.spark;

import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MapPartitions;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.PrunedScan;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A result, as a data source. Spark tells one which columns it needs, and takes their rows in its
 * own binary form, which spares converting each to objects and back.
 */
abstract class Relation extends BaseRelation implements PrunedScan {
  /**
   * A partition gets this much of Spark's estimate. It is a sixteenth of what Spark aims at, since
   * the estimate for a file is its compressed size.
   */
  private static final double PARTITION_BYTES = 4 << 20;

  final Source rows;
  private final List<StructField> fields;

  Relation(Source rows, List<StructField> fields) {
    this.rows = rows;
    this.fields = fields;
  }

  /** Rows that start with the columns at these places. It may run jobs. */
  abstract JavaRDD<InternalRow> scan(int[] places);

  Dataset<Row> toDataset() {
    String[] names = fields.stream().map(StructField::name).toArray(String[]::new);
    return rows.dataset().sparkSession().baseRelationToDataFrame(this).toDF(names);
  }

  @Override
  public SQLContext sqlContext() {
    return rows.dataset().sparkSession().sqlContext();
  }

  /** Spark asks for columns by name, and the caller's names may repeat. */
  @Override
  public StructType schema() {
    return new StructType(
        IntStream.range(0, fields.size())
            .mapToObj(place -> renamed(fields.get(place), Source.name(place)))
            .toArray(StructField[]::new));
  }

  @Override
  public boolean needConversion() {
    return false;
  }

  @Override
  @SuppressWarnings("unchecked") // Without conversion, Spark expects internal rows under this type.
  public RDD<Row> buildScan(String[] names) {
    int[] places = Arrays.stream(names).mapToInt(schema()::fieldIndex).toArray();
    Supplier<RDD<InternalRow>> scan = () -> scan(places).rdd();
    return (RDD<Row>) (RDD<?>) new DeferredRdd(context().sc(), scan);
  }

  JavaSparkContext context() {
    return JavaSparkContext.fromSparkContext(rows.dataset().sparkSession().sparkContext());
  }

  /**
   * How many partitions a shuffle of this estimate gets. Adaptive execution cannot merge ours, so
   * where it would, they are few from the start. One would have an executor hold all keys.
   */
  int partitions(double bytes) {
    SQLConf settings = rows.settings();
    double most = settings.numShufflePartitions();
    if (settings.adaptiveExecutionEnabled() && settings.coalesceShufflePartitionsEnabled()) {
      double enough = Math.max(Math.ceil(bytes / PARTITION_BYTES), context().defaultParallelism());
      most = Math.min(most, enough);
    }
    return Math.max(2, (int) most);
  }

  private static StructField renamed(StructField field, String name) {
    return new StructField(name, field.dataType(), field.nullable(), field.metadata());
  }

  /**
   * The same query, yet to be planned. A dataset keeps its first plan, and with that the files it
   * listed, the shuffles it ran and any failure of theirs.
   */
  static Dataset<Row> unplanned(Dataset<Row> dataset) {
    return dataset.select("*");
  }

  /**
   * Spark's estimate, which is huge where it has none. It also has none worth the name past a step
   * such as {@code explode} or {@code flatMap}, where it counts one row out for each row in.
   */
  static double bytesOf(Dataset<Row> dataset) {
    LogicalPlan plan = dataset.queryExecution().optimizedPlan();
    return plan.exists(step -> step instanceof Generate || step instanceof MapPartitions)
        ? Long.MAX_VALUE
        : plan.stats().sizeInBytes().toDouble();
  }

  /** A dataset's rows. Each is valid only until the next is taken. */
  static JavaRDD<InternalRow> internalRows(Dataset<Row> dataset) {
    return dataset.queryExecution().toRdd().toJavaRDD();
  }
}
