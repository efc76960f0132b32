package jcuhash.tests.memory;

import static jcuhash.DataType.LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import jcuda.runtime.JCuda;
import jcuhash.Column;
import jcuhash.Device;
import jcuhash.tests.fixtures.Jvm;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** It takes all of the GPU's memory, so it runs alone. {@link HostMemoryTest} has the CPU's. */
@Isolated
@Tag("slow")
class GarbageTest {
  static final class DropColumns {
    public static void main(String[] args) {
      long[] total = {0};
      JCuda.cudaMemGetInfo(new long[1], total);
      long length = total[0] / 5 / Long.BYTES;
      for (int dropped = 0; dropped < 20; dropped++) {
        assertEquals(length, Column.allocate(Device.best(), LONG, length).length());
      }
      System.out.println("survived");
    }
  }

  @Test
  void droppedColumnsAreCollectedBeforeTheGpuIsFull() {
    assumeTrue(Device.best().isGpu(), "skipped: it needs a GPU");
    new Jvm().variable("JCUHASH_LOG", "off").run(DropColumns.class).assertPrinted("survived");
  }
}
