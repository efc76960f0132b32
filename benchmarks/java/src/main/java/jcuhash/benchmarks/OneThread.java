package jcuhash.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import jcuhash.Device;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** The case {@code fastutil}: our CPU back end beside fastutil, each on one thread, by JMH. */
public final class OneThread {
  private static final int KEYS = 30_000_000;
  private static final int SHOTS = 3;

  /** One operation; {@code speedup} is fastutil's time divided by ours. */
  record Operation(String operation, Timing ours, Timing fastutil, double speedup) {}

  record Result(String cpu, String jvm, String name, int keys, List<Operation> operations) {}

  private OneThread() {}

  /**
   * Exits with 0 only if every answer was right.
   *
   * @param args the report to write, and optionally the number of keys
   * @throws IOException if the report cannot be written
   * @throws RunnerException if a call fails or an answer is wrong
   */
  public static void main(String[] args) throws IOException, RunnerException {
    if (args.length != 1 && args.length != 2) {
      System.err.println("usage: jcuhash.benchmarks.OneThread REPORT [KEYS]");
      System.exit(2);
    }
    Result result = run(args.length == 2 ? Integer.parseInt(args[1]) : KEYS, Path.of(args[0]));
    System.out.printf("fastutil from Java %s: %d keys, one thread%n", result.jvm(), result.keys());
    System.out.printf("%-6s %9s %12s %8s%n", "", "ours, ms", "fastutil, ms", "speedup");
    for (Operation row : result.operations()) {
      System.out.printf(
          " %-5s %9.1f %12.1f %8.2f%n",
          row.operation(), row.ours().medianMs(), row.fastutil().medianMs(), row.speedup());
    }
  }

  static Result run(int keys, Path reportFile) throws IOException, RunnerException {
    List<Operation> operations = List.of(compare("build", keys), compare("get", keys));
    String jvm = Runtime.version().toString();
    var result = new Result(Device.cpu(1).name(), jvm, "fastutil", keys, operations);
    Json.write(reportFile, result);
    return result;
  }

  private static Operation compare(String operation, int keys) throws RunnerException {
    Timing ours = time(operation, OneThreadShots.OURS, keys);
    Timing peer = time(operation, OneThreadShots.PEER, keys);
    return new Operation(operation, ours, peer, peer.medianMs() / ours.medianMs());
  }

  /** The libraries share no hot code, so a JVM for each would only add its start-up. */
  private static Timing time(String operation, String library, int keys) throws RunnerException {
    var options =
        new OptionsBuilder()
            .include(OneThreadShots.class.getName() + "." + operation)
            .param("library", library)
            .param("keys", Integer.toString(keys))
            .mode(Mode.SingleShotTime)
            .timeUnit(TimeUnit.MILLISECONDS)
            .forks(0)
            .warmupIterations(0)
            .measurementIterations(SHOTS)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    var shots = new Runner(options).runSingle().getPrimaryResult().getStatistics();
    return new Timing(shots.getPercentile(50), SHOTS);
  }
}
