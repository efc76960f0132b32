package jcuhash.benchmarks;

import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyHostToDevice;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import jcuda.Pointer;
import jcuda.Sizeof;
import jcuda.runtime.JCuda;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Options;

/** The case {@code arrays}: a lookup from an int[] to an int[], beside copying there and back. */
public final class HeapArrays {
  private static final int KEYS = 100_000_000;

  /** One operation; {@code speedup} is the time of copying the arrays divided by its own. */
  record Operation(
      String operation,
      double medianMs,
      int runs,
      double gigaRowsPerSecond,
      double speedup,
      long wrongAnswers) {}

  record Result(
      String card,
      String driver,
      String jvm,
      int cores,
      String name,
      int keys,
      List<Operation> operations) {}

  private final Workload workload;
  private final int[] queries;
  private int[] answers;

  private HeapArrays(int keys) {
    workload = new Workload(keys);
    queries = workload.tabulate(workload::presentQuery);
    answers = new int[keys];
  }

  /**
   * Exits with 0 only if every answer was right.
   *
   * @param args the driver's release, and the report to write
   * @throws IOException if the report cannot be written
   */
  public static void main(String[] args) throws IOException {
    if (args.length != 2) {
      System.err.println("usage: jcuhash.benchmarks.HeapArrays DRIVER REPORT");
      System.exit(2);
    }
    Result result = run(KEYS, args[0], Path.of(args[1]));
    System.out.printf("arrays from Java %s on %d cores%n", result.jvm(), result.cores());
    System.out.printf("%-26s %8s %6s %8s %6s%n", "", "ms", "G/s", "speedup", "wrong");
    for (Operation row : result.operations()) {
      System.out.printf(
          " %-25s %8.2f %6.2f %8.2f %6d%n",
          row.operation(),
          row.medianMs(),
          row.gigaRowsPerSecond(),
          row.speedup(),
          row.wrongAnswers());
    }
    System.exit(result.operations().stream().allMatch(row -> row.wrongAnswers() == 0) ? 0 : 1);
  }

  static Result run(int keys, String driver, Path reportFile) throws IOException {
    JCuda.setExceptionsEnabled(true);
    Device device = Device.best();
    List<Measurement> measurements = new HeapArrays(keys).measure(device);
    double copyMs = measurements.get(0).timing().medianMs();
    List<Operation> operations =
        measurements.stream()
            .map(
                each -> {
                  double ms = each.timing().medianMs();
                  return new Operation(
                      each.operation(),
                      ms,
                      each.timing().runs(),
                      keys / ms / 1e6,
                      copyMs / ms,
                      each.wrongAnswers());
                })
            .toList();
    int cores = Runtime.getRuntime().availableProcessors();
    String jvm = Runtime.version().toString();
    Result result = new Result(device.name(), driver, jvm, cores, "arrays", keys, operations);
    Json.write(reportFile, result);
    return result;
  }

  private List<Measurement> measure(Device device) {
    Options options = Options.defaults().expectedSize(workload.keys());
    try (var map = BulkMap.create(device, DataType.INT, DataType.INT, options);
        var onDevice = new DeviceInts(workload.keys())) {
      map.put(workload.tabulate(workload::key), workload.tabulate(workload::value));
      return List.of(
          measure(
              "cudaMemcpy of arrays",
              () -> thereAndBack(Pointer.to(queries), onDevice, Pointer.to(answers)),
              workload::presentQuery),
          measureDirectCopy(onDevice),
          measure(
              "get",
              () -> map.get(Column.of(queries), -1, Column.of(answers)),
              workload::presentAnswer),
          measure(
              "get into a new array",
              () -> answers = map.get(queries, -1),
              workload::presentAnswer));
    }
  }

  private Measurement measure(String operation, Runnable call, IntUnaryOperator answerAt) {
    call.run();
    Arrays.fill(answers, -2);
    return new Measurement(
        operation, Timing.of(call), countWrong(IntBuffer.wrap(answers), answerAt));
  }

  /** The driver's own rate for pageable memory, without the staging that a Java array needs. */
  private Measurement measureDirectCopy(DeviceInts onDevice) {
    IntBuffer there = directInts().put(0, queries);
    IntBuffer back = directInts();
    Runnable copy = () -> thereAndBack(Pointer.to(there), onDevice, Pointer.to(back));
    copy.run();
    return new Measurement(
        "cudaMemcpy of buffers", Timing.of(copy), countWrong(back, workload::presentQuery));
  }

  private void thereAndBack(Pointer from, DeviceInts onDevice, Pointer to) {
    long bytes = (long) workload.keys() * Sizeof.INT;
    JCuda.cudaMemcpy(onDevice.pointer(), from, bytes, cudaMemcpyHostToDevice);
    JCuda.cudaMemcpy(to, onDevice.pointer(), bytes, cudaMemcpyDeviceToHost);
  }

  private IntBuffer directInts() {
    return ByteBuffer.allocateDirect(workload.keys() * Sizeof.INT)
        .order(ByteOrder.nativeOrder())
        .asIntBuffer();
  }

  private static long countWrong(IntBuffer found, IntUnaryOperator answerAt) {
    return IntStream.range(0, found.limit())
        .parallel()
        .filter(row -> found.get(row) != answerAt.applyAsInt(row))
        .count();
  }
}
