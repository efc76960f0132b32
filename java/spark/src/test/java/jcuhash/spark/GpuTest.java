package jcuhash.spark;

import static jcuhash.spark.Failures.assertActionFails;
import static jcuhash.spark.Results.lookup;
import static jcuhash.spark.SparkTables.index;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import jcuhash.Device;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** A task that is given a GPU that the machine lacks must fail for it. */
class GpuTest extends OnCluster {
  private static final String CAUSE = "GPU " + Cluster.Setup.USUAL.gpu();

  @Test
  void aPartitionedLookupUsesItsTasksGpu() {
    take(Route.PARTITIONED);
    Dataset<Row> result = lookup(generate(10, "n as k"), generate(10, "n as tk", "n as v"));
    assertActionFails(CAUSE, Gpus.givenTo(result)::collectAsList);
    assertEquals(10, result.count());
  }

  @Test
  void anIndexUsesItsTasksGpu() {
    Dataset<Row> rows = generate(10, "n as k");
    assertActionFails(CAUSE, index(Gpus.givenTo(rows), "k")::collectAsList);
    assertActionFails(CAUSE, Gpus.givenTo(index(rows, "k"))::collectAsList);
  }

  @Test
  void aTaskWithoutOneUsesTheDefaultDevice() {
    assertEquals(
        List.of(Device.best().name()),
        context().parallelize(List.of(0), 1).map(task -> Tasks.device().name()).collect());
  }
}
