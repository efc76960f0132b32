package jcuhash.benchmarks;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Compares {@code SparkTables} with Spark's own ways, in a new driver for each size. */
public final class SparkMain {
  private static final List<String> DEFAULT_ROWS = List.of("1000000", "10000000");

  /** The heap is that of Spark's default driver. */
  private static final List<String> DRIVER_OPTIONS =
      List.of("-Xms1g", "-Xmx1g", "-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError");

  /** The exit status of {@code ExitOnOutOfMemoryError}. */
  private static final int OUT_OF_HEAP = 3;

  private SparkMain() {}

  /**
   * Exits with 0 only if every answer was right, and none of our calls failed.
   *
   * @param args the folder of results, a folder for the drivers' files, and any numbers of rows
   * @throws IOException if a file cannot be written, or a driver fails outside a contender's run
   * @throws InterruptedException if the wait for a driver is interrupted
   */
  public static void main(String[] args) throws IOException, InterruptedException {
    if (args.length < 2 || !Arrays.stream(args).skip(2).allMatch(SparkMain::isSize)) {
      System.err.println("usage: SparkMain RESULTS SCRATCH [ROWS...], with 1000 to 999999999 ROWS");
      System.exit(2);
    }
    List<Measurement> results = new ArrayList<>();
    Cluster cluster = null;
    for (String rows : args.length > 2 ? List.of(args).subList(2, args.length) : DEFAULT_ROWS) {
      Progress progress = measure(Integer.parseInt(rows), Path.of(args[1]));
      results.addAll(progress.finished);
      cluster = progress.cluster;
    }
    List<String> lines = Stream.concat(Stream.of(cluster), results.stream()).map(Json::of).toList();
    Path folder = Files.createDirectories(Path.of(args[0], folderOf(cluster.device())));
    Files.write(folder.resolve("spark.jsonl"), lines);
    lines.forEach(System.out::println);
    System.exit(results.stream().allMatch(SparkMain::passed) ? 0 : 1);
  }

  /** A peer may fail, but nobody may be wrong. */
  static boolean passed(Measurement result) {
    return result.wrongAnswers == 0
        && (result.failure == null || !result.contender.equals(Measurement.OURS));
  }

  static String folderOf(String device) {
    return String.join("-", device.toLowerCase(Locale.ROOT).split("(\\(\\w+\\)|\\W)+"));
  }

  private static boolean isSize(String argument) {
    return argument.matches("[1-9]\\d{3,8}");
  }

  /** Starts drivers until one finishes. Each leaves out the contenders that ended the others. */
  private static Progress measure(int rows, Path scratch) throws IOException, InterruptedException {
    Path file = Files.createDirectories(scratch).resolve(rows + ".json");
    Progress progress = new Progress(rows);
    while (true) {
      int failures = progress.failures.size();
      Path log = scratch.resolve("%d-driver-%d.log".formatted(rows, failures + 1));
      System.out.printf("Measuring %,d rows%n", rows);
      Json.write(file, progress);
      int status = runDriver(file, log);
      progress = Json.read(file, Progress.class);
      if (status == 0) {
        return progress;
      }
      if (progress.running != null) {
        progress.failures.put(
            progress.running,
            status == OUT_OF_HEAP
                ? "the driver ran out of heap"
                : "the driver ended with status " + status);
        progress.running = null;
      }
      if (progress.failures.size() == failures) {
        throw new IOException("the driver failed outside a contender's run: see " + log);
      }
    }
  }

  private static int runDriver(Path progress, Path log) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    // The build has given this JVM what a local cluster needs.
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(DRIVER_OPTIONS);
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(SparkDriver.class.getName(), progress.toString()));
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(log.toFile())
        .start()
        .waitFor();
  }
}
