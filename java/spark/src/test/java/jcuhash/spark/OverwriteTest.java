package jcuhash.spark;

import static jcuhash.spark.Results.leftJoin;
import static jcuhash.spark.Results.lines;
import static jcuhash.spark.Results.lookup;
import static jcuhash.spark.SparkTables.index;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** Writing a result over one of its own inputs. */
class OverwriteTest extends OnCluster {
  private static final String PATH_REFUSAL = "UNSUPPORTED_OVERWRITE.PATH";

  @TempDir Path folder;

  @Test
  void aTableIsRefusedAsForAJoin() {
    Dataset<Row> pairs = saved("pairs", pairs());
    List<String> before = lines(pairs);
    List<Consumer<DataFrameWriter<Row>>> writes =
        List.of(writer -> writer.saveAsTable("pairs"), writer -> writer.insertInto("pairs"));
    for (Consumer<DataFrameWriter<Row>> write : writes) {
      String refusal = refusal(() -> write.accept(overwrite(leftJoin(keys(), pairs))));
      forEachResult(
          pairs, result -> assertEquals(refusal, refusal(() -> write.accept(overwrite(result)))));
    }
    assertEquals(before, lines(spark.table("pairs")));
  }

  /** Spark's join has no such check: it loses the data unless a finished stage has read it. */
  @Test
  void aPathIsRefused() {
    String path = folder.resolve("pairs").toString();
    pairs().write().parquet(path);
    Consumer<Dataset<Row>> assertRefused =
        result -> assertEquals(PATH_REFUSAL, refusal(() -> overwrite(result).parquet(path)));
    Dataset<Row> pairs = spark.read().parquet(path);
    forEachResult(pairs, assertRefused);
    forEachResult(
        pairs,
        result ->
            assertEquals(PATH_REFUSAL, refusal(() -> overwrite(result).json(folder.toString()))));
    assertRefused.accept(lookup(keys(), pairs).cache());
    forEachResult(pairs.cache(), assertRefused);
    pairs.unpersist();
    set("spark.sql.adaptive.enabled", false);
    forEachResult(spark.read().parquet(path), assertRefused);
    set("spark.sql.sources.useV1SourceList", "");
    forEachResult(spark.read().parquet(path), assertRefused);
    assertEquals(lines(pairs()), lines(spark.read().parquet(path)));
  }

  @Test
  void aPartitionMayBeOverwrittenUnlessItIsRead() {
    String path = folder.toString();
    generate(6, "n as k", "n as v", "n % 2 as p")
        .write()
        .mode("overwrite")
        .partitionBy("p")
        .parquet(path);
    Dataset<Row> even = spark.read().parquet(path).where("p = 0").select("k");
    Dataset<Row> result = lookup(even, pairs());
    List<String> joined = lines(leftJoin(even, pairs()));
    assertEquals(PATH_REFUSAL, refusal(() -> overwrite(result).parquet(path + "/p=0")));
    overwrite(result).parquet(path + "/p=1");
    assertEquals(joined, lines(spark.read().parquet(path + "/p=1")));
  }

  @Test
  void aDynamicOverwriteGivesWhatAJoinGives() {
    set("spark.sql.sources.partitionOverwriteMode", "dynamic");
    Dataset<Row> before = generate(6, "n as k", "0L as v", "int(n % 2) as p");
    String path = folder.toString();
    overwrite(before).partitionBy("p").parquet(path);
    overwrite(lookup(spark.read().parquet(path).drop("v"), pairs())).partitionBy("p").parquet(path);
    assertEquals(
        lines(leftJoin(before.drop("v"), pairs()).select("k", "v", "p")),
        lines(spark.read().parquet(path)));
  }

  /** Each call with {@code pairs} in each place. All results have two long columns, as it has. */
  private void forEachResult(Dataset<Row> pairs, Consumer<Dataset<Row>> test) {
    for (Route route : Route.values()) {
      take(route);
      test.accept(lookup(keys(), pairs));
      test.accept(lookup(pairs.selectExpr("tk as k"), pairs()));
    }
    test.accept(index(pairs, "tk"));
  }

  private Dataset<Row> keys() {
    return generate(6, "n as k");
  }

  private Dataset<Row> pairs() {
    return generate(4, "n as tk", "-n as v");
  }

  private static DataFrameWriter<Row> overwrite(Dataset<Row> result) {
    return result.write().mode("overwrite");
  }

  private static String refusal(Executable write) {
    return assertThrows(AnalysisException.class, write).getCondition();
  }
}
