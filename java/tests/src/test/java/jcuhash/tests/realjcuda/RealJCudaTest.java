package jcuhash.tests.realjcuda;

import static jcuda.jcudpp.JCudpp.cudppCreate;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashTable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.condition.OS.LINUX;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import jcuda.CudaException;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuda.jcudpp.JCudpp;
import jcuhash.tests.fixtures.Jvm;
import jcuhash.tests.fixtures.MockDriver;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** jcuhash-jcudpp with org.jcuda:jcuda in place of jcuhash-runtime. */
@Execution(CONCURRENT)
@Tag("slow")
@EnabledOnOs(LINUX)
class RealJCudaTest {
  /** JCuda unpacks its natives under fixed names, so JVMs that start together cannot share one. */
  @TempDir private Path folder;

  /** Passes JCuda's own pointers, without loading its natives. */
  static final class Pointers {
    private static final class Address extends Pointer {
      Address(long address) {
        super(address);
      }
    }

    public static void main(String[] args) {
      JCudpp.setExceptionsEnabled(true);
      CUDPPHandle library = new CUDPPHandle();
      CUDPPHandle table = new CUDPPHandle();
      CUDPPHashTableConfig config = new CUDPPHashTableConfig();
      config.space_usage = 2;
      cudppCreate(library);
      cudppHashTable(library, table, config);
      for (Pointer pointer : List.of(Pointer.to(new int[1]), new Address(4096).withByteOffset(4))) {
        try {
          cudppHashInsert(table, pointer, pointer, 1);
        } catch (CudaException e) {
          System.out.println(e.getMessage());
        }
      }
    }
  }

  @Test
  void theCpuReadsItsPointersAndRefusesThem() {
    new Jvm()
        .withRealJCuda()
        .property("jcuhash.device", "cpu")
        .run(Pointers.class)
        .assertMentions("points into the Java heap", "is not from jcuhash-runtime");
  }

  @Test
  void theSamplePassesOnTheGpu() {
    withItsNatives().run(Jvm.SAMPLE).assertSamplePassed();
  }

  @Test
  void aKernelOfTheProgramsOwnLooksUpKeys() {
    assumeTrue(
        System.getenv().getOrDefault("LD_LIBRARY_PATH", "").contains("nvrtc")
            || Files.exists(Path.of("/usr/local/cuda/lib64/libnvrtc.so.12")),
        "skipped: JCuda needs libnvrtc.so.12, in the toolkit or in a folder nvrtc on"
            + " LD_LIBRARY_PATH");
    withItsNatives().run("LookUpInKernel").assertMentions("PASSED");
    withItsNatives().run("SolvePuzzle").assertMentions("PASSED");
  }

  @Test
  void theSamplePassesInTheProgramsOwnContext() {
    withItsNatives().run(Jvm.OWN_CONTEXT, "sample").assertSamplePassed();
  }

  @Test
  void anyThreadUsesATableOfThatContextAndKeepsItsOwn() {
    withItsNatives().run(Jvm.OWN_CONTEXT, "threads").assertPrinted("PASSED");
  }

  @Test
  void aTableWhoseContextIsDestroyedGivesErrorCodes() {
    withItsNatives().run(Jvm.OWN_CONTEXT, "destroyed").assertPrinted("PASSED");
  }

  @Test
  void theJavaApiWorksOnItsMemoryAndItsStreams() {
    withItsNatives().run("jcuhash.tests.realjcuda.BorrowedStreams").assertPrinted("PASSED");
  }

  /**
   * MappedMemory cannot run here: JCuda 12.6 always asks cuMemCreate for a tile pool, which a real
   * driver refuses to map. The Rust suite's mapped.rs checks the same on a GPU.
   */
  @ParameterizedTest
  @ValueSource(strings = {"CapturedStreams", "PinnedByOthers", "ResetContext"})
  void theProgramPassesOnTheGpu(String program) {
    withItsNatives().run("jcuhash.tests.realjcuda." + program).assertPrinted("PASSED");
  }

  @ParameterizedTest
  @ValueSource(strings = {"CapturedStreams", "MappedMemory", "PinnedByOthers", "ResetContext"})
  void theProgramPassesOnAMockOfWsl(String program) {
    withItsNatives(new MockDriver(folder).jvm("w").variable("MOCK_WSL", "1"))
        .run("jcuhash.tests.realjcuda." + program)
        .assertPrinted("PASSED");
  }

  private Jvm withItsNatives() {
    Workbench.assumeGpu();
    return withItsNatives(new Jvm());
  }

  /**
   * JCuda's copies into a Java array are lost under -Xcheck:jni. That option hands out a guarded
   * copy of a critical array without saying so, and JCuda releases what it takes for the array
   * itself with JNI_ABORT.
   */
  private Jvm withItsNatives(Jvm jvm) {
    assumeTrue(
        System.getProperty("os.arch").equals("amd64"), "skipped: JCuda's natives are for x86-64");
    return jvm.withRealJCuda()
        .withoutJniChecks()
        .property("java.io.tmpdir", folder)
        .property("jcuhash.device", "cuda");
  }
}
