package jcuhash.benchmarks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparkBenchmarkTest {
  @Test
  void everyContenderGivesTheRightAnswer(@TempDir Path folder) {
    SparkSession spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.sql.shuffle.partitions", 2)
            .getOrCreate();
    try {
      List<Supplier<SparkCase>> cases = SparkCase.all(spark, 1000, folder);
      assertEquals(6, cases.size());
      for (Supplier<SparkCase> each : cases) {
        SparkCase job = each.get();
        for (SparkCase.Contender contender : job.contenders()) {
          assertTrue(contender.run().getAsBoolean(), job.operation() + ": " + contender.name());
        }
      }
    } finally {
      spark.stop();
    }
  }

  @Test
  void aPeerMayFailButNobodyMayBeWrong() {
    assertTrue(passed(Measurement.OURS, 0, null) && passed("peer", 0, "no heap"));
    assertFalse(passed(Measurement.OURS, 0, "no heap") || passed("peer", 1, null));
  }

  @Test
  void namesFoldersAsTheOtherBenchmarksDo() {
    assertEquals("nvidia-h100-80gb-hbm3", SparkMain.folderOf("NVIDIA H100 80GB HBM3"));
    assertEquals("intel-xeon-processor", SparkMain.folderOf("Intel(R) Xeon(R) Processor"));
  }

  private static boolean passed(String contender, int wrongAnswers, String failure) {
    var result = new Measurement(contender, "any", 1, new Timing(1, 1)).wrong(wrongAnswers);
    result.failure = failure;
    return SparkMain.passed(result);
  }
}
