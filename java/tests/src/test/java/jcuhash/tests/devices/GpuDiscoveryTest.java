package jcuhash.tests.devices;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.condition.OS.LINUX;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuda.jcudpp.JCudpp;
import jcuda.runtime.JCuda;
import jcuhash.Device;
import jcuhash.DeviceException;
import jcuhash.internal.Access;
import jcuhash.tests.fixtures.Jvm;
import jcuhash.tests.fixtures.MockDriver;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Finding the driver, and the right GPU among several. */
@Execution(CONCURRENT)
@Tag("slow")
@EnabledOnOs(LINUX)
class GpuDiscoveryTest {
  private static final String UUID_OF_1 = "GPU-a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1";
  private static final String INSTANCE_OF_2 = "MIG-b2b2b2b2-b2b2-b2b2-b2b2-b2b2b2b2b2b2";

  @TempDir private Path folder;

  /** Prints the chosen device, and the runtime's once a table has used its memory. */
  static final class Choice {
    public static void main(String[] args) {
      JCuda.setExceptionsEnabled(true);
      JCudpp.setExceptionsEnabled(true);
      int[] ordinal = {-1};
      JCuda.cudaGetDevice(ordinal);
      Device best = Device.best();
      CUDPPHandle library = new CUDPPHandle();
      CUDPPHandle table = new CUDPPHandle();
      CUDPPHashTableConfig config = new CUDPPHashTableConfig();
      config.space_usage = 2;
      JCudpp.cudppCreate(library);
      JCudpp.cudppHashTable(library, table, config);
      Pointer memory = new Pointer();
      JCuda.cudaMalloc(memory, 4);
      JCudpp.cudppHashRetrieve(table, memory, memory, 1);
      System.out.println(best + ", and the runtime is on " + ordinal[0]);
    }
  }

  /** Prints the GPU of each of nvidia-smi's names, which Spark hands to its tasks. */
  static final class Named {
    public static void main(String[] args) {
      for (String name : args) {
        try {
          System.out.println(Access.gpuNamedByNvidiaSmi(name));
        } catch (DeviceException | IllegalArgumentException e) {
          System.out.println(e.getMessage());
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"libcuda.so", "libcuda.so.1"})
  void aStubDoesNotHideTheDriver(String name) {
    MockDriver mock = new MockDriver(folder);
    mock.jvm("w", mock.stub(name)).run(Choice.class).assertPrinted(everythingOn(0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"libcuda.so", "libcuda.so.1"})
  void aStubThatIsAllThereIsIsNamed(String name) throws IOException {
    Device.all();
    assumeFalse(
        Files.readString(Path.of("/proc/self/maps")).contains("/libcuda.so"),
        "skipped: it needs a machine without the NVIDIA driver");
    Path stubs = new MockDriver(folder).stub(name);
    for (String choice : List.of("auto", "cuda")) {
      new Jvm()
          .variable("LD_LIBRARY_PATH", stubs.toString())
          .property("jcuhash.device", choice)
          .run(Choice.class)
          .assertMentions("only the CUDA toolkit's stub of it, " + stubs.resolve(name));
    }
  }

  @ParameterizedTest
  @CsvSource({"auto, bw, 1", "cuda, bbw, 2", "auto, fw, 1", "auto, ww, 0"})
  void theFirstGpuThatWorksIsTakenAndKept(String choice, String gpus, int taken) {
    withGpus(gpus)
        .property("jcuhash.device", choice)
        .run(Choice.class)
        .assertPrinted(everythingOn(taken));
  }

  @Test
  void aGpuThatCannotRunTheKernelsIsLeftToOthers() {
    withGpus("ow")
        .run(Choice.class)
        .assertPrinted("the context of GPU 0 is released\n" + everythingOn(1));
  }

  @Test
  void whereNoGpuWorksEachCauseIsGiven() {
    withGpus("bo")
        .run(Choice.class)
        .assertMentions(
            "working on the CPU: GPU 0 cannot be used",
            "MOCK_BUSY",
            "GPU 1 cannot be used: cannot load the kernels",
            "cpu (");
  }

  @Test
  void tablesFollowTheRuntimeToTheCpuThoughTheGpuComesFree() {
    Jvm.Run run = withGpus("f").run(Choice.class);
    run.assertMentions("working on the CPU");
    assertEquals(0, run.status(), run.output());
  }

  @Test
  void aNamedGpuHasNoSubstitute() {
    Jvm.Run run = withGpus("bw").property("jcuhash.device", "cuda:0").run(Choice.class);
    run.assertMentions("MOCK_BUSY");
    assertEquals(1, run.status());
  }

  @Test
  void aUuidChoosesTheGpu() {
    withGpus("www")
        .variable("JCUHASH_DEVICE", "cuda:" + UUID_OF_1)
        .run(Choice.class)
        .assertPrinted(everythingOn(1));
  }

  @Test
  void nvidiaSmisNamesReachThatVeryGpu() {
    withGpus("wwm")
        .run(Named.class, "0", "2", UUID_OF_1, INSTANCE_OF_2, "3", "4", "first")
        .assertPrinted(
            """
            cuda:2 (Mock 2)
            cuda:0 (Mock 0)
            cuda:1 (Mock 1)
            cuda:2 (Mock 2)
            CUDA sees no GPU with the UUID a3a3a3a3-a3a3-a3a3-a3a3-a3a3a3a3a3a3
            nvidia-smi has no GPU 4
            "first" is neither an index of nvidia-smi nor a UUID that starts with GPU- or MIG-\
            """);
  }

  @Test
  void withoutNvmlAnIndexIsNotGuessed() {
    String refusal = "only NVML can tell which GPU nvidia-smi numbers 0";
    withGpus("ww")
        .variable("MOCK_NO_NVML", "1")
        .run(Named.class, "0", UUID_OF_1)
        .assertMentions(refusal, "cuda:1 (Mock 1)");
    withGpus("w")
        .variable("MOCK_NO_NVML", "1")
        .run(Named.class, "0")
        .assertPrinted("cuda:0 (Mock 0)");
  }

  @Test
  void aRealGpuHasTheIndexAndTheUuidThatNvidiaSmiShows() throws IOException {
    Workbench.assumeGpu();
    List<String> gpus = listedByNvidiaSmi();
    int reached = 0;
    for (String gpu : gpus) {
      String[] indexAndUuid = gpu.split(", ");
      // CUDA_VISIBLE_DEVICES may hide some, but then under both names.
      String[] found = new Jvm().run(Named.class, indexAndUuid).output().split("\n");
      assertEquals(found[0], found[1]);
      if (found[0].startsWith("cuda:")) {
        reached++;
        new Jvm()
            .property("jcuhash.device", "cuda:" + indexAndUuid[1])
            .run(Choice.class)
            .assertMentions(found[0] + ", and the runtime");
      }
    }
    assertTrue(reached > 0, gpus::toString);
  }

  private static List<String> listedByNvidiaSmi() throws IOException {
    Process process;
    try {
      process =
          new ProcessBuilder("nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader")
              .start();
    } catch (IOException e) {
      return abort("skipped: it needs nvidia-smi");
    }
    try (BufferedReader output = process.inputReader()) {
      return output.lines().toList();
    }
  }

  private Jvm withGpus(String gpus) {
    return new MockDriver(folder).jvm(gpus);
  }

  private static String everythingOn(int gpu) {
    return "cuda:%d (Mock %d), and the runtime is on %d".formatted(gpu, gpu, gpu);
  }
}
