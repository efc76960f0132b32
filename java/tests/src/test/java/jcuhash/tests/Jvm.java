package jcuhash.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import jcuda.jcudpp.JCudpp;
import jcuda.runtime.JCuda;
import jcuhash.graph.Graph;
import jcuhash.internal.NativeLibrary;

/** Runs a program in a JVM of its own, for what a process decides only once. */
final class Jvm {
  /** Standard output and standard error together. */
  record Run(int status, String output) {
    /** Asserts that the program succeeded and printed exactly this, which rules out warnings. */
    void assertPrinted(String expected) {
      assertEquals(expected, output.strip());
      assertEquals(0, status);
    }

    void assertMentions(String... parts) {
      for (String part : parts) {
        assertTrue(output.contains(part), () -> "no \"" + part + "\" in: " + output);
      }
    }

    void assertSamplePassed() {
      assertTrue(output.matches("Device: .+\nPASSED\n"), output);
      assertEquals(0, status);
    }
  }

  static final String SAMPLE = "JCudppHashSample";
  static final String OWN_CONTEXT = "jcuhash.tests.OwnContext";

  private final ProcessBuilder process =
      new ProcessBuilder(
          Path.of(System.getProperty("java.home"), "bin", "java").toString(),
          "-Xcheck:jni",
          "-XX:-UsePerfData");
  private List<String> paths = classPath(jar(JCuda.class));

  Jvm() {
    process.redirectErrorStream(true);
    // The JVM announces its own variables, and the log would add to the output too.
    process
        .environment()
        .keySet()
        .removeAll(
            List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "JCUHASH_LOG"));
  }

  static String jar(Class<?> member) {
    try {
      return Path.of(member.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
    } catch (URISyntaxException e) {
      throw new AssertionError(e);
    }
  }

  /** For a class that the tests are not compiled against. */
  private static String jar(String member) {
    try {
      return jar(Class.forName(member, false, Jvm.class.getClassLoader()));
    } catch (ClassNotFoundException e) {
      throw new AssertionError(e);
    }
  }

  private static List<String> classPath(String jcuda) {
    return List.of(
        "--enable-native-access=ALL-UNNAMED",
        "-cp",
        String.join(
            File.pathSeparator,
            jar(NativeLibrary.class),
            jar(Graph.class),
            jar(JCudpp.class),
            jcuda,
            jar(SAMPLE),
            jar(OWN_CONTEXT),
            jar(Jvm.class),
            jar("org.junit.jupiter.api.Assertions"),
            jar("org.junit.platform.commons.JUnitException"),
            jar("org.opentest4j.AssertionFailedError")));
  }

  /** Runs on JDK 24 or newer. The test is skipped if there is none. */
  Jvm recent() {
    if (Runtime.version().feature() < 24) {
      String java = System.getProperty("jcuhash.test.recentJava", "");
      assumeFalse(java.isEmpty(), "skipped: it needs JDK 24 or newer");
      process.command().set(0, java);
    }
    return this;
  }

  /** Finds classes and resources in this folder before the jars. */
  Jvm withOverrides(Path folder) {
    paths = List.of(paths.get(0), paths.get(1), folder + File.pathSeparator + paths.get(2));
    return this;
  }

  Jvm withoutNativeAccess() {
    paths = paths.subList(1, paths.size());
    return options("--illegal-native-access=deny");
  }

  Jvm withRealJCuda() {
    paths = classPath(System.getProperty("jcuhash.test.jcuda"));
    return this;
  }

  /** Gives the program the class path of the tests, so that it can use JUnit's assertions. */
  Jvm withAssertions() {
    paths =
        List.of("--enable-native-access=ALL-UNNAMED", "-cp", System.getProperty("java.class.path"));
    return this;
  }

  Jvm withoutJniChecks() {
    process.command().remove("-Xcheck:jni");
    return this;
  }

  /** Has another program start the JVM. */
  Jvm under(List<String> launcher) {
    process.command().addAll(0, launcher);
    return this;
  }

  Jvm onModulePath() {
    paths =
        List.of(
            "--enable-native-access=jcuhash",
            "--add-modules=jcuda.jcudpp,jcuhash.graph",
            "-cp",
            jar(SAMPLE),
            "-p",
            String.join(
                File.pathSeparator,
                jar(NativeLibrary.class),
                jar(Graph.class),
                jar(JCudpp.class),
                jar(JCuda.class)));
    return this;
  }

  Jvm property(String name, Object value) {
    return options("-D" + name + "=" + value);
  }

  Jvm options(String... options) {
    process.command().addAll(List.of(options));
    return this;
  }

  Jvm variable(String name, String value) {
    process.environment().put(name, value);
    return this;
  }

  Jvm withoutGpus() {
    return variable("CUDA_VISIBLE_DEVICES", "");
  }

  Run run(Class<?> program, String... arguments) {
    return run(program.getName(), arguments);
  }

  Run run(String program, String... arguments) {
    process.command().addAll(paths);
    process.command().add(program);
    process.command().addAll(List.of(arguments));
    try {
      Process child = process.start();
      String output = new String(child.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      return new Run(child.waitFor(), output);
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
