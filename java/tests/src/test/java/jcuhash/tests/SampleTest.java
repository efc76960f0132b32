package jcuhash.tests;

import org.junit.jupiter.api.Test;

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
