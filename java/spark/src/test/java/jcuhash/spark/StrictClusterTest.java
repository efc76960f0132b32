package jcuhash.spark;

import static jcuhash.spark.Failures.assertActionFails;
import static jcuhash.spark.Results.assertIndexes;
import static jcuhash.spark.Results.assertLookupIsJoin;
import static jcuhash.spark.Results.lookup;
import static jcuhash.spark.SparkTables.index;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Settings that need a cluster of their own. */
@Order(Integer.MAX_VALUE)
class StrictClusterTest extends OnCluster {
  private static final String GPU = "GPU-00000000-0000-0000-0000-000000000000";

  /** They take 2.4 MB, which is nine times what the driver accepts. */
  private static final long KEYS = 300_000;

  @Override
  Cluster.Setup setup() {
    return new Cluster.Setup(
        GPU,
        Map.of(
            "spark.serializer", "org.apache.spark.serializer.KryoSerializer",
            "spark.kryo.registrationRequired", "true",
            "spark.driver.maxResultSize", "256k"));
  }

  @ParameterizedTest
  @EnumSource
  void aLookupWorksWithKryo(Route route) {
    take(route);
    Dataset<Row> table = generate(300, "n as tk", "nullif(n, 7) as v");
    assertLookupIsJoin(generate(500, "n as k"), table);
    assertLookupIsJoin(saved("keys", generate(500, "n as k")), table);
  }

  @Test
  void anIndexWorksWithKryo() {
    Dataset<Row> rows = generate(500, "n % 300 as k");
    assertIndexes(rows, index(rows, "k"));
  }

  @Test
  void anIndexKeepsItsKeysFromTheDriver() {
    Dataset<Row> rows = generate(KEYS, "xxhash64(n) as k");
    assertActionFails("spark.driver.maxResultSize", rows::collectAsList);
    assertEquals(
        RowFactory.create(KEYS, KEYS * (KEYS - 1) / 2),
        index(rows, "k").selectExpr("count(k)", "sum(id)").first());
  }

  @Test
  void aPartitionedLookupKeepsItsTableFromTheDriver() {
    take(Route.PARTITIONED);
    Dataset<Row> rows = generate(KEYS, "n", "xxhash64(n) as k");
    assertEquals(KEYS, lookup(rows, rows.toDF("v", "tk")).where("v = n").count());
  }

  @Test
  void aGpuThatIsNotThereIsNamedByItsUuid() {
    assertActionFails(
        "the GPU %s, which it cannot use".formatted(GPU),
        index(Gpus.givenTo(generate(10, "n as k")), "k")::count);
  }
}
