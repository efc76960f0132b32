package jcuhash.tests.runtime;

import static jcuda.runtime.JCuda.cudaMallocHost;
import static jcuda.runtime.JCuda.cudaMemcpy;
import static jcuda.runtime.JCuda.cudaMemset;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDefault;
import static jcuhash.DataType.INT;
import static org.junit.jupiter.api.condition.OS.LINUX;

import java.nio.IntBuffer;
import java.nio.file.Path;
import java.util.List;
import jcuda.Pointer;
import jcuda.jcudpp.CUDPPHandle;
import jcuda.jcudpp.CUDPPHashTableConfig;
import jcuda.jcudpp.JCudpp;
import jcuda.runtime.JCuda;
import jcuda.runtime.cudaError;
import jcuhash.Column;
import jcuhash.Device;
import jcuhash.internal.PointerNatives;
import jcuhash.tests.fixtures.MockDriver;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.io.TempDir;

/** Under WSL2, registered host memory has another address on the device than on the host. */
@Tag("slow")
@EnabledOnOs(LINUX)
class PinnedAddressTest {
  /** Uses the runtime's pinned memory, and some that it does not know, as device memory. */
  static final class Program {
    /** Whole pages on any system, so that the driver's bounds are those of the allocation. */
    private static final int BYTES = 1 << 16;

    private static final class Address extends Pointer {
      Address(long address) {
        super(address);
      }
    }

    public static void main(String[] args) {
      JCuda.setExceptionsEnabled(true);
      JCudpp.setExceptionsEnabled(true);
      Pointer pinned = new Pointer();
      cudaMallocHost(pinned, BYTES);
      IntBuffer ints = pinned.getByteBuffer().asIntBuffer();
      CUDPPHandle library = new CUDPPHandle();
      CUDPPHandle table = new CUDPPHandle();
      CUDPPHashTableConfig config = new CUDPPHashTableConfig();
      config.space_usage = 2;
      JCudpp.cudppCreate(library);
      JCudpp.cudppHashTable(library, table, config);
      JCudpp.cudppHashRetrieve(table, pinned, pinned.withByteOffset(4), 1);
      JCudpp.cudppHashInsert(table, pinned, pinned, 4);

      long onHost = PointerNatives.base(pinned);
      long onDevice = Column.wrap(Device.best(), INT, onHost, 4).address();
      System.out.println(onHost == onDevice ? "one address" : "two addresses");
      Pointer unknown = new Address(onDevice);
      cudaMemset(pinned.withByteOffset(8), 1, 1);
      cudaMemset(unknown.withByteOffset(12), 2, 1);
      cudaMemcpy(unknown, Pointer.to(new int[] {7}), 4, cudaMemcpyDefault);
      System.out.println(List.of(ints.get(0), ints.get(1), ints.get(2), ints.get(3)));

      JCuda.setExceptionsEnabled(false);
      Pointer lastInt = unknown.withByteOffset(BYTES - 4);
      System.out.println(cudaError.stringFor(cudaMemset(lastInt, 0, 5)));
    }
  }

  @Test
  void pinnedMemoryWorksThere(@TempDir Path folder) {
    new MockDriver(folder)
        .jvm("w")
        .variable("MOCK_WSL", "1")
        .run(Program.class)
        .assertPrinted("two addresses\n[7, -1, 1, 2]\ncudaErrorInvalidValue");
  }
}
