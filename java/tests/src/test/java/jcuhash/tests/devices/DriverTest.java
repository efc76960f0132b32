package jcuhash.tests.devices;

import static org.junit.jupiter.api.condition.OS.LINUX;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.nio.file.Files;
import java.nio.file.Path;
import jcuhash.tests.fixtures.Jvm;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.parallel.Execution;

/** The NVIDIA driver is all that a GPU needs, however new the card. */
@Execution(CONCURRENT)
@Tag("slow")
@EnabledOnOs(LINUX)
class DriverTest {
  /** Runs the sample, and then prints each mapped file that is part of the CUDA toolkit. */
  static final class ToolkitLibraries {
    public static void main(String[] args) throws Exception {
      Class.forName(Jvm.SAMPLE).getMethod("main", String[].class).invoke(null, (Object) args);
      Files.readAllLines(Path.of("/proc/self/maps")).stream()
          .filter(mapping -> mapping.matches(".*/lib(cudart|nvrtc|nvJitLink).*"))
          .forEach(System.out::println);
    }
  }

  @Test
  void noLibraryOfTheToolkitIsLoaded() {
    new Jvm().run(ToolkitLibraries.class).assertSamplePassed();
  }

  @Test
  void theDriverCompilesThePtxForACardWithoutMachineCode() {
    Workbench.assumeGpu();
    new Jvm()
        .variable("CUDA_FORCE_PTX_JIT", "1")
        .property("jcuhash.device", "cuda")
        .run(Jvm.SAMPLE)
        .assertSamplePassed();
  }
}
