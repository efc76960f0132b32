package jcuhash.tests.devices;

import static jcuda.jcudpp.JCudpp.cudppCreate;
import static jcuda.jcudpp.JCudpp.cudppHashTable;
import static jcuda.runtime.JCuda.cudaGetDeviceCount;
import static jcuda.runtime.JCuda.cudaGetDeviceProperties;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import jcuda.CudaException;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuda.jcudpp.JCudpp;
import jcuda.runtime.JCuda;
import jcuda.runtime.cudaDeviceProp;
import jcuhash.tests.fixtures.Jvm;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Execution(CONCURRENT)
@Tag("slow")
class DeviceChoiceTest {
  private static final String ON_CPU = "1 device of capability 2.0\ntable created";

  /** Prints what the runtime and JCudpp each make of the choice. */
  static final class Report {
    public static void main(String[] args) {
      JCuda.setExceptionsEnabled(true);
      JCudpp.setExceptionsEnabled(true);
      try {
        int[] count = {0};
        cudaDeviceProp properties = new cudaDeviceProp();
        cudaGetDeviceCount(count);
        cudaGetDeviceProperties(properties, 0);
        System.out.println(
            count[0] + " device of capability " + properties.major + "." + properties.minor);
      } catch (CudaException e) {
        System.out.println(e.getMessage());
      }
      try {
        CUDPPHandle library = new CUDPPHandle();
        CUDPPHashTableConfig config = new CUDPPHashTableConfig();
        config.space_usage = 2;
        cudppCreate(library);
        cudppHashTable(library, new CUDPPHandle(), config);
        System.out.println("table created");
      } catch (CudaException e) {
        System.out.println(e.getMessage());
      }
    }
  }

  @Test
  void theVariableChoosesInAnyLetterCase() {
    new Jvm().variable("JCUHASH_DEVICE", "CpU").run(Report.class).assertPrinted(ON_CPU);
  }

  @Test
  void thePropertyOverridesTheVariable() {
    new Jvm()
        .variable("JCUHASH_DEVICE", "nonsense")
        .property("jcuhash.device", "CPU")
        .run(Report.class)
        .assertPrinted(ON_CPU);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "auto"})
  void autoTakesTheCpuWhereThereIsNoGpu(String choice) {
    new Jvm()
        .withoutGpus()
        .variable("JCUHASH_DEVICE", "cuda")
        .property("jcuhash.device", choice)
        .run(Report.class)
        .assertPrinted(ON_CPU);
  }

  @ParameterizedTest
  @ValueSource(strings = {"cuda", "cuda:0"})
  void cudaNeverFallsBack(String choice) {
    String output =
        new Jvm().withoutGpus().property("jcuhash.device", choice).run(Report.class).output();
    assertTrue(
        output.matches("cudaErrorNoDevice: (.*NVIDIA driver.*)\nCUDPP_ERROR_UNKNOWN: \\1\n"),
        output);
  }

  @ParameterizedTest
  @ValueSource(strings = {"gpu", "cuda:-1"})
  void anyOtherValueIsAnErrorThatListsTheValidOnes(String choice) {
    new Jvm()
        .property("jcuhash.device", choice)
        .run(Report.class)
        .assertMentions(
            "cudaErrorInvalidValue",
            "CUDPP_ERROR_ILLEGAL_CONFIGURATION",
            choice,
            "auto",
            "cpu",
            "cuda:N");
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "CUDA", "cuda:0"})
  void takesTheGpuWhereThereIsOne(String choice) {
    Workbench.assumeGpu();
    String output = new Jvm().property("jcuhash.device", choice).run(Report.class).output();
    assertTrue(
        output.matches("\\d+ device of capability ([7-9]|\\d\\d)\\.\\d\ntable created\n"), output);
  }

  @Test
  void aGpuThatIsNotThereIsAnError() {
    Workbench.assumeGpu();
    String output = new Jvm().property("jcuhash.device", "cuda:999").run(Report.class).output();
    assertTrue(output.matches("cudaError.*999.*\nCUDPP_ERROR.*999.*\n"), output);
  }
}
