package jcuhash.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Execution(CONCURRENT)
class SampleTest {
  @Test
  void passesOnTheClassPath() {
    new Jvm().run(Jvm.SAMPLE).assertSamplePassed();
  }

  @ParameterizedTest
  @ValueSource(strings = {"GroupAndSum", "Deduplicate", "JoinTables"})
  void thoseOfTheJavaApiPassOnTheModulePath(String sample) {
    Jvm.Run run = new Jvm().onModulePath().run(sample);
    assertTrue(run.output().matches("Device: .+\n.+\nPASSED\n"), run.output());
    assertEquals(0, run.status());
  }

  @Test
  void passesOnTheModulePath() {
    new Jvm().onModulePath().run(Jvm.SAMPLE).assertSamplePassed();
  }
}
