package jcuhash.benchmarks;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import jcuhash.Device;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/**
 * Two executor processes that share this machine's cores, with this JVM as their driver.
 *
 * @param backEnd the executors' device, such as {@code cuda:0 (NVIDIA H100 80GB HBM3)}
 * @param device its name alone
 * @param settings those that differ from Spark's defaults
 */
record Cluster(
    String backEnd,
    String device,
    String cpu,
    int cores,
    String jvm,
    String spark,
    long driverHeapBytes,
    Map<String, String> settings) {
  private static final int EXECUTORS = 2;
  private static final int CORES_EACH =
      Math.max(Runtime.getRuntime().availableProcessors() / EXECUTORS, 1);
  private static final int MEGABYTES_EACH = 2048 * CORES_EACH;
  private static final Duration START_LIMIT = Duration.ofMinutes(3);

  private static final Map<String, String> SETTINGS =
      new TreeMap<>(
          Map.of(
              "spark.master",
                  "local-cluster[%d,%d,%d]".formatted(EXECUTORS, CORES_EACH, MEGABYTES_EACH),
              "spark.executor.memory", MEGABYTES_EACH + "m",
              "spark.ui.enabled", "false",
              // A retry would hide a failure in a time.
              "spark.task.maxFailures", "1",
              // The history of jobs would grow on the driver's heap.
              "spark.ui.retainedJobs", "1",
              "spark.ui.retainedStages", "1",
              "spark.sql.ui.retainedExecutions", "1"));

  /** Waits for every executor. */
  static SparkSession start() throws InterruptedException {
    SparkSession.Builder builder = SparkSession.builder().appName("JCuHash benchmark");
    SETTINGS.forEach(builder::config);
    SparkSession spark = builder.getOrCreate();
    Instant limit = Instant.now().plus(START_LIMIT);
    // Spark lists the driver among them.
    while (spark.sparkContext().statusTracker().getExecutorInfos().length <= EXECUTORS) {
      if (Instant.now().isAfter(limit)) {
        throw new IllegalStateException("the executors did not start");
      }
      Thread.sleep(100);
    }
    return spark;
  }

  static Cluster of(SparkSession spark) {
    List<String> device =
        JavaSparkContext.fromSparkContext(spark.sparkContext())
            .parallelize(List.of(0), 1)
            .flatMap(task -> List.of(Device.best().toString(), Device.best().name()).iterator())
            .collect();
    return new Cluster(
        device.get(0),
        device.get(1),
        Device.cpu().name(),
        Runtime.getRuntime().availableProcessors(),
        Runtime.version().toString(),
        spark.version(),
        Runtime.getRuntime().maxMemory(),
        SETTINGS);
  }
}
