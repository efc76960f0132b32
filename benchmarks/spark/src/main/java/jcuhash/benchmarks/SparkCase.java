package jcuhash.benchmarks;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.crc32;
import static org.apache.spark.sql.functions.hex;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.xxhash64;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.zip.CRC32;
import jcuhash.spark.SparkTables;
import org.apache.spark.ml.feature.StringIndexer;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * One job, and the ways to do it, of which the first is ours. Each row has a number and the key
 * that stands for it, so the right answers are known. All inputs are Parquet files.
 *
 * @param keys the table's rows, or an index's distinct keys
 */
record SparkCase(String operation, int keys, List<Contender> contenders) {
  private static final int SMALL_TABLE = 200_000;

  /** {@code StringIndexer} needs nearly all of the driver's heap for these. */
  private static final int MOST_INDEXED = 5_000_000;

  /** A prime over any number of keys: its multiples pass every number before they repeat one. */
  private static final long STRIDE = 2_654_435_761L;

  /** No two longs have the same hash. */
  private static final UnaryOperator<Column> SCATTERED = number -> xxhash64(number);

  private static final UnaryOperator<Column> CONSECUTIVE = number -> number;

  private static final UnaryOperator<Column> TEXT = number -> hex(xxhash64(number));

  /** {@code run} plans and computes the job anew, and says whether the answer was right. */
  record Contender(String name, BooleanSupplier run) {}

  /**
   * A case writes its inputs into the folder when it is made. The variable {@code BENCH_QUESTIONS}
   * may hold a pattern that their names must match.
   */
  static List<Supplier<SparkCase>> all(SparkSession spark, int rows, Path folder) {
    // At a small size, even a quarter of the rows would be broadcast.
    SparkSession neverBroadcast = spark.newSession();
    neverBroadcast.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    Inputs usual = new Inputs(spark, folder, "true");
    // Spark applies a filter row by row, so the lookup gets no columns.
    Inputs filtered = new Inputs(spark, folder, "number >= 0");
    Inputs large = new Inputs(neverBroadcast, folder, "true");
    Map<String, Function<String, SparkCase>> cases = new LinkedHashMap<>();
    cases.put("broadcast lookup", name -> lookup(name, usual, rows, SMALL_TABLE, SCATTERED));
    cases.put(
        "dense broadcast lookup", name -> lookup(name, usual, rows, SMALL_TABLE, CONSECUTIVE));
    cases.put("text broadcast lookup", name -> lookup(name, usual, rows, SMALL_TABLE, TEXT));
    cases.put(
        "filtered broadcast lookup", name -> lookup(name, filtered, rows, SMALL_TABLE, SCATTERED));
    cases.put("partitioned lookup", name -> lookup(name, large, rows, rows / 4, SCATTERED));
    cases.put("index", name -> index(name, usual, Math.min(rows / 2, MOST_INDEXED)));
    return cases.keySet().stream()
        .filter(name -> name.matches(System.getenv().getOrDefault("BENCH_QUESTIONS", ".*")))
        .<Supplier<SparkCase>>map(name -> () -> cases.get(name).apply(name))
        .toList();
  }

  private record Inputs(SparkSession spark, Path folder, String rowFilter) {
    Dataset<Row> rows(int length, int numbers, UnaryOperator<Column> keyOf) {
      Column number = col("id").multiply(STRIDE).mod(numbers);
      return saved("rows", length, keyOf.apply(number).as("key"), number.as("number"))
          .where(rowFilter);
    }

    Dataset<Row> saved(String name, int length, Column... columns) {
      String path = folder.resolve(name).toString();
      spark.range(length).select(columns).write().mode("overwrite").parquet(path);
      return spark.read().parquet(path);
    }
  }

  /** The table lacks the key of one row in five. */
  private static SparkCase lookup(
      String operation, Inputs inputs, int length, int keys, UnaryOperator<Column> keyOf) {
    int numbers = keys + keys / 4;
    Dataset<Row> rows = inputs.rows(length, numbers, keyOf);
    Dataset<Row> table =
        inputs.saved(
            "table", keys, keyOf.apply(col("id")).as("key"), col("id").plus(1).as("value"));
    long hits = LongStream.range(0, length).filter(row -> row * STRIDE % numbers < keys).count();
    List<Long> right = List.of((long) length, hits, hits);
    String[] totals = {"count(*)", "count(value)", "count_if(value = number + 1)"};
    return new SparkCase(
        operation,
        keys,
        List.of(
            new Contender(
                Measurement.OURS,
                () -> gives(right, SparkTables.lookup(rows, "key", table, "key", "value"), totals)),
            new Contender(
                "left join", () -> gives(right, rows.join(table, "key", "left"), totals))));
  }

  /** Each key is in two rows. */
  private static SparkCase index(String operation, Inputs inputs, int keys) {
    Dataset<Row> rows = inputs.rows(2 * keys, keys, TEXT);
    Column total = sum(crc32(TEXT.apply(col("id"))));
    long checksum = inputs.spark.range(keys).select(total).first().getLong(0);
    List<Long> right = List.of((long) keys, checksum, keys - 1L, keys * (keys - 1L) / 2);
    String[] totals = {"count(*)", "sum(crc32(key))", "max(id)", "sum(id)"};
    return new SparkCase(
        operation,
        keys,
        List.of(
            new Contender(
                Measurement.OURS, () -> gives(right, SparkTables.index(rows, "key"), totals)),
            new Contender("StringIndexer", () -> fitsLabels(rows, keys, checksum)),
            new Contender("distinct", () -> rows.select("key").distinct().count() == keys)));
  }

  private static boolean fitsLabels(Dataset<Row> rows, int keys, long checksum) {
    String[] labels =
        new StringIndexer().setInputCol("key").setOutputCol("id").fit(rows).labelsArray()[0];
    return labels.length == keys
        && Arrays.stream(labels).mapToLong(SparkCase::checksumOf).sum() == checksum;
  }

  private static long checksumOf(String label) {
    CRC32 checksum = new CRC32();
    checksum.update(label.getBytes(StandardCharsets.UTF_8));
    return checksum.getValue();
  }

  private static boolean gives(List<Long> right, Dataset<Row> result, String[] totals) {
    Row row = result.selectExpr(totals).collectAsList().get(0);
    return right.equals(IntStream.range(0, row.size()).mapToObj(row::get).toList());
  }
}
