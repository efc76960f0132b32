package jcuhash.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import jcuda.jcudpp.JCudpp;
import jcuda.runtime.JCuda;
import jcuda.runtime.cudaDeviceProp;

/** Repeats a case of the C benchmark from Java, and compares the times. */
public final class Main {
  private Main() {}

  /**
   * Exits with 0 only if every answer was right.
   *
   * @param args the C benchmark's report on a case of distinct keys, and the report to write
   * @throws IOException if a report cannot be read or written
   */
  public static void main(String[] args) throws IOException {
    if (args.length != 2) {
      System.err.println("usage: jcuhash.benchmarks.Main C_REPORT JAVA_REPORT");
      System.exit(2);
    }
    Report report = repeat(Path.of(args[0]), Path.of(args[1]));
    report.print(System.out);
    System.exit(report.wrongAnswers() == 0 ? 0 : 1);
  }

  static Report repeat(Path baselineFile, Path reportFile) throws IOException {
    Baseline baseline = Json.read(baselineFile, Baseline.class);
    Report report = measure(baseline);
    Json.write(reportFile, report);
    return report;
  }

  private static Report measure(Baseline fromC) {
    JCuda.setExceptionsEnabled(true);
    JCudpp.setExceptionsEnabled(true);
    var device = new cudaDeviceProp();
    JCuda.cudaGetDeviceProperties(device, 0);
    try (var scenario = new BuildAndFind(new Workload(fromC.keys()), fromC.slotsPerKey())) {
      return new Report(
          device.getName(),
          fromC.driver(),
          Runtime.version().toString(),
          fromC.name(),
          fromC.keys(),
          fromC.slotsPerKey(),
          scenario.measure().stream().map(each -> Report.Operation.of(each, fromC)).toList());
    }
  }
}
