package jcuhash.tests.memory;

import static jcuda.jcudpp.CUDPPHashTableType.CUDPP_MULTIVALUE_HASH_TABLE;
import static jcuda.jcudpp.JCudpp.cudppCreate;
import static jcuda.jcudpp.JCudpp.cudppDestroy;
import static jcuda.jcudpp.JCudpp.cudppDestroyHashTable;
import static jcuda.jcudpp.JCudpp.cudppHashInsert;
import static jcuda.jcudpp.JCudpp.cudppHashRetrieve;
import static jcuda.jcudpp.JCudpp.cudppHashTable;
import static jcuda.jcudpp.JCudpp.cudppMultivalueHashGetAllValues;
import static jcuda.runtime.JCuda.cudaMalloc;
import static jcuda.runtime.JCuda.cudaMemGetInfo;
import static jcuda.runtime.JCuda.cudaMemset;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.condition.OS.LINUX;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.LongStream;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuda.jcudpp.JCudpp;
import jcuhash.BulkMap;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.tests.fixtures.Jvm;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.parallel.Isolated;

/** Other tests would change the device's free memory, so this one runs alone. */
@Isolated
@Tag("slow")
@EnabledOnOs(LINUX)
class LeakTest {
  private static final int CYCLES = 100_000;

  /** 42 bytes a cycle, which is less than any handle or table takes. */
  private static final long SLACK_BYTES = 4 << 20;

  /** Prints how many bytes the cycles took from the host, and then from the device. */
  static final class Cycles {
    private static final int WARM_UP_CYCLES = 10_000;

    /** Few tables are used, since that waits for the GPU. Every type has its turn. */
    private static final int CYCLES_PER_USE = 100;

    public static void main(String[] args) throws IOException {
      JCudpp.setExceptionsEnabled(true);
      // This also keeps the driver from unmapping its block of small allocations in every cycle.
      Pointer keys = new Pointer();
      cudaMalloc(keys, 12);
      cudaMemset(keys, 0, 12);
      run(WARM_UP_CYCLES, keys);
      long resident = residentBytes();
      long free = freeBytes();
      run(CYCLES, keys);
      System.out.println((residentBytes() - resident) + " " + (free - freeBytes()));
    }

    private static void run(int cycles, Pointer keys) {
      CUDPPHandle library = new CUDPPHandle();
      CUDPPHandle table = new CUDPPHandle();
      CUDPPHashTableConfig config = new CUDPPHashTableConfig();
      config.kInputSize = 100;
      config.space_usage = 1.25f;
      for (int cycle = 0; cycle < cycles; cycle++) {
        config.type = cycle % 3;
        cudppCreate(library);
        cudppHashTable(library, table, config);
        if (cycle % CYCLES_PER_USE == 0) {
          cudppHashInsert(table, keys, keys, 1);
          cudppHashRetrieve(table, keys, keys.withByteOffset(4), 1);
          if (config.type == CUDPP_MULTIVALUE_HASH_TABLE) {
            cudppMultivalueHashGetAllValues(table, new Pointer());
          }
        }
        cudppDestroyHashTable(library, table);
        cudppDestroy(library);
      }
    }

    private static long residentBytes() throws IOException {
      String status = Files.readString(Path.of("/proc/self/status"));
      return 1024 * Long.parseLong(status.replaceAll("(?s).*VmRSS:\\s*(\\d+) kB.*", "$1"));
    }

    private static long freeBytes() {
      long[] free = {0};
      cudaMemGetInfo(free, new long[1]);
      return free[0];
    }
  }

  /** Closes a large table, and then only waits. */
  static final class Idle {
    private static final int ROWS = 5_000_000;
    private static final long PATIENCE_NANOS = 20_000_000_000L;

    /** Code that the JVM and the driver load meanwhile. The table has several times as much. */
    private static final long ALLOWED_BYTES = 24 << 20;

    public static void main(String[] args) throws Exception {
      Device device = Device.best();
      long[] keys = LongStream.range(0, ROWS).toArray();
      fillAndClose(device, Arrays.copyOf(keys, 1000));
      long before = heldBytes(device);
      fillAndClose(device, keys);
      long start = System.nanoTime();
      while (heldBytes(device) - before > ALLOWED_BYTES || hasReleasingThread()) {
        assertTrue(System.nanoTime() - start < PATIENCE_NANOS, "the memory or its thread stays");
        Thread.sleep(100);
      }
      // The process must also end well while memory is waiting for its release.
      fillAndClose(device, keys);
      System.out.println("released");
    }

    private static void fillAndClose(Device device, long[] keys) {
      try (var map = BulkMap.create(device, DataType.LONG, DataType.LONG)) {
        map.put(keys, keys);
      }
    }

    private static long heldBytes(Device device) throws IOException {
      return device.isGpu() ? -Cycles.freeBytes() : Cycles.residentBytes();
    }

    private static boolean hasReleasingThread() throws IOException {
      try (var threads = Files.list(Path.of("/proc/self/task"))) {
        return threads.anyMatch(Idle::isReleasingThread);
      }
    }

    private static boolean isReleasingThread(Path thread) {
      try {
        return Files.readString(thread.resolve("comm")).equals("jcuhash-idle\n");
      } catch (IOException ended) {
        return false;
      }
    }
  }

  @Test
  void anIdleProcessGivesItsMemoryBack() {
    new Jvm()
        .options("-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC")
        .run(Idle.class)
        .assertPrinted("released");
  }

  @Test
  void createAndDestroyCyclesLeaveMemoryFlat() {
    // A heap that is resident from the start, and only the small compiler, keep the JVM's own
    // memory still.
    Jvm.Run run =
        new Jvm()
            .options(
                "-Xms32m",
                "-Xmx32m",
                "-XX:+AlwaysPreTouch",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1")
            .run(Cycles.class);
    assertTrue(run.output().matches("-?\\d+ -?\\d+\n"), run.output());
    long[] taken =
        Arrays.stream(run.output().strip().split(" ")).mapToLong(Long::parseLong).toArray();
    assertTrue(taken[0] <= SLACK_BYTES, "the process grew by " + taken[0] + " bytes");
    // The CPU's free memory is the whole machine's, and its tables count towards the process.
    assertTrue(
        !Workbench.onGpu() || taken[1] <= SLACK_BYTES, "the GPU lost " + taken[1] + " bytes");
  }
}
