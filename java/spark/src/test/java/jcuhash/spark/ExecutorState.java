package jcuhash.spark;

import static org.apache.spark.sql.functions.udf;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import jcuhash.Device;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * What this library holds in an executor. Spark may give a session a class loader of its own there,
 * so a query reads this, not a bare job.
 *
 * @param peak the most bytes that {@link #watching} has seen there since the last reading
 * @param dropped how many tables the garbage collector has had to free there
 */
record ExecutorState(long bytesInUse, long peak, long dropped) {
  private static final AtomicLong PEAK = new AtomicLong();

  /** By executor id. It waits until all executors are up and have had a turn. */
  static Map<String, ExecutorState> ofAll(SparkSession spark) {
    Map<String, ExecutorState> states = new HashMap<>();
    Dataset<Long> tasks = spark.range(0, Cluster.EXECUTORS, 1, Cluster.EXECUTORS);
    StructType columns = StructType.fromDDL("id string, bytes long, peak long, dropped long");
    MapFunction<Long, Row> read =
        task ->
            RowFactory.create(
                SparkEnv.get().executorId(),
                bytesOnAllDevices(),
                PEAK.getAndSet(0),
                countDropped());
    Polling.until(
        "every executor to answer",
        () -> {
          for (Row row : tasks.map(read, Encoders.row(columns)).collectAsList()) {
            states.putIfAbsent(
                row.getString(0),
                new ExecutorState(row.getLong(1), row.getLong(2), row.getLong(3)));
          }
          return states.size() == Cluster.EXECUTORS;
        });
    return states;
  }

  /** The same rows, with a look at the memory in use as each passes. */
  static Dataset<Row> watching(Dataset<Row> dataset) {
    UDF0<Boolean> look = () -> PEAK.accumulateAndGet(bytesOnAllDevices(), Math::max) >= 0;
    return dataset.where(udf(look, DataTypes.BooleanType).asNondeterministic().apply());
  }

  /** A broadcast table lies on the CPU, and any other on the default device. */
  static long bytesOnAllDevices() {
    return Device.cpu().bytesInUse() + (Device.best().isGpu() ? Device.best().bytesInUse() : 0);
  }

  /** The library warns of each, and the worker keeps that in the executor's folder. */
  private static long countDropped() throws IOException {
    try (Stream<String> log = Files.lines(Path.of("stderr"))) {
      return log.filter(line -> line.contains("was dropped without close()")).count();
    }
  }
}
