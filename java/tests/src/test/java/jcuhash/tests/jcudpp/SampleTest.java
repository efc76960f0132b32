package jcuhash.tests.jcudpp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import jcuhash.tests.fixtures.Jvm;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Execution(CONCURRENT)
@Tag("slow")
class SampleTest {
  private static final String GRAPH_SAMPLE = "IndependentSet";

  @Test
  void passesOnTheClassPath() {
    new Jvm().run(Jvm.SAMPLE).assertSamplePassed();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "GroupAndSum",
        "Deduplicate",
        "JoinTables",
        "CountWords",
        "TumblingWindows",
        "MoreThanFits",
        "EmbeddingStore",
        "DropRepeats"
      })
  void thoseOfTheJavaApiPassOnTheModulePath(String sample) {
    Jvm.Run run = new Jvm().onModulePath().run(sample);
    assertTrue(run.output().matches("Device: .+\n.+\nPASSED\n"), run.output());
    assertEquals(0, run.status());
  }

  @Test
  void passesOnTheModulePath() {
    new Jvm().onModulePath().run(Jvm.SAMPLE).assertSamplePassed();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theGraphSamplePasses(boolean onModulePath, @TempDir Path folder) throws IOException {
    // Every maximal independent set of a ring of five has two vertices.
    Path ring = Files.writeString(folder.resolve("ring.txt"), "1 2\n2 3\n3 4\n4 5\n5 1\n");
    Jvm jvm = onModulePath ? new Jvm().onModulePath() : new Jvm();
    Jvm.Run run = jvm.run(GRAPH_SAMPLE, ring.toString());
    String expected =
        """
        Device: .+
        Graph: 5 vertices and 5 edges, read in [0-9.]+ ms
        Independent set: 2 vertices, found in [0-9.]+ ms
        PASSED
        """;
    assertTrue(run.output().matches(expected), run.output());
    assertEquals(0, run.status());
  }

  @Test
  void theGraphSampleSaysInOneLineWhatIsWrong(@TempDir Path folder) throws IOException {
    Path prose = Files.writeString(folder.resolve("prose.txt"), "no graph at all\n");
    assertGraphSampleFails("usage");
    assertGraphSampleFails("no such file", folder.resolve("absent.txt").toString());
    assertGraphSampleFails("prose.txt", prose.toString());
  }

  private static void assertGraphSampleFails(String cause, String... arguments) {
    Jvm.Run run = new Jvm().run(GRAPH_SAMPLE, arguments);
    run.assertMentions(cause);
    assertEquals(1, run.output().lines().count(), run.output());
    assertEquals(1, run.status());
  }
}
