package jcuhash.benchmarks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import jcuhash.benchmarks.SparkReport.Outcome;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

class SparkBenchmarkTest {
  private static final Outcome RIGHT = outcome(0);

  @Test
  void everyContenderGivesTheRightAnswer() {
    SparkSession spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.sql.shuffle.partitions", 2)
            .getOrCreate();
    try {
      List<SparkCase> cases = SparkCase.all(spark, 1000);
      assertEquals(4, cases.size());
      for (SparkCase job : cases) {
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
    Outcome failed = Outcome.failed("any", "no heap");
    assertTrue(passed(RIGHT, failed));
    assertFalse(passed(failed, RIGHT));
    assertFalse(passed(RIGHT, outcome(1)));
    assertFalse(passed(outcome(1), RIGHT));
  }

  @Test
  void takesTheMedian() {
    assertEquals(2.0, RIGHT.medianMs());
  }

  @Test
  void namesFoldersAsTheOtherBenchmarksDo() {
    assertEquals("nvidia-h100-80gb-hbm3", SparkMain.folderOf("NVIDIA H100 80GB HBM3"));
    assertEquals("intel-xeon-processor", SparkMain.folderOf("Intel(R) Xeon(R) Processor"));
  }

  private static Outcome outcome(int wrongAnswers) {
    return Outcome.of("any", List.of(9.0, 1.0, 2.0), new LiveHeap(0, 0), wrongAnswers);
  }

  private static boolean passed(Outcome ours, Outcome peer) {
    var operation = new SparkReport.Operation("any", 1, 1, ours, List.of(peer));
    return new SparkReport("spark", null, List.of(operation)).passed();
  }
}
