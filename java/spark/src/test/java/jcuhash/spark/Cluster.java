package jcuhash.spark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** Spark with two executor processes of one core each. A JVM can have one at a time. */
final class Cluster implements AutoCloseable {
  static final int EXECUTORS = 2;
  static final int SHUFFLE_PARTITIONS = 3;

  /**
   * What cannot change while a cluster runs.
   *
   * @param gpu the address of each worker's GPU, which only a stage that asks for one is given
   */
  record Setup(String gpu, Map<String, String> settings) {
    /** No machine has this GPU. */
    static final Setup USUAL = new Setup("4242", Map.of());
  }

  private final Setup setup;
  private final SparkSession spark;

  Cluster(Setup setup) throws IOException {
    SparkSession.Builder builder =
        SparkSession.builder()
            .master("local-cluster[%d,1,1024]".formatted(EXECUTORS))
            .config("spark.sql.shuffle.partitions", SHUFFLE_PARTITIONS)
            .config("spark.default.parallelism", SHUFFLE_PARTITIONS)
            .config("spark.worker.resource.gpu.amount", 1)
            .config("spark.worker.resource.gpu.discoveryScript", discoveryScript(setup.gpu()))
            .config("spark.executor.resource.gpu.amount", 1)
            // These spare the waits for a busy executor and for a dead one.
            .config("spark.locality.wait", 0)
            .config("spark.shuffle.io.maxRetries", 0);
    setup.settings().forEach(builder::config);
    this.setup = setup;
    this.spark = builder.getOrCreate();
  }

  Setup setup() {
    return setup;
  }

  SparkSession spark() {
    return spark;
  }

  @Override
  public void close() {
    spark.stop();
    Polling.until("the executors to exit", () -> ProcessHandle.current().children().count() == 0);
  }

  private static String discoveryScript(String gpu) throws IOException {
    Path script = Files.createTempFile("find-gpus", ".sh");
    Files.writeString(
        script, "#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"%s\"]}'\n".formatted(gpu));
    Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
    return script.toString();
  }
}
