package jcuhash.spark;

import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Asks Spark's resource scheduling for a GPU. */
final class Gpus {
  private Gpus() {}

  /** The same rows, from a stage whose tasks each have a GPU. */
  static Dataset<Row> givenTo(Dataset<Row> dataset) {
    ResourceProfile oneGpu =
        new ResourceProfileBuilder()
            .require(new TaskResourceRequests().cpus(1).resource("gpu", 1))
            .build();
    return dataset
        .sparkSession()
        .createDataFrame(dataset.javaRDD().withResources(oneGpu), dataset.schema());
  }
}
