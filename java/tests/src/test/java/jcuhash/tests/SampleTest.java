package jcuhash.tests;

import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

@Execution(CONCURRENT)
class SampleTest {
  @Test
  void passesOnTheClassPath() {
    new Jvm().run(Jvm.SAMPLE).assertSamplePassed();
  }

  @Test
  void passesOnTheModulePath() {
    new Jvm().onModulePath().run(Jvm.SAMPLE).assertSamplePassed();
  }
}
