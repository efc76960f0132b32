package jcuhash.tests.runtime;

import static jcuda.runtime.JCuda.cudaFree;
import static jcuda.runtime.JCuda.cudaFreeHost;
import static jcuda.runtime.JCuda.cudaHostAlloc;
import static jcuda.runtime.JCuda.cudaHostAllocDefault;
import static jcuda.runtime.JCuda.cudaHostAllocMapped;
import static jcuda.runtime.JCuda.cudaHostAllocPortable;
import static jcuda.runtime.JCuda.cudaHostAllocWriteCombined;
import static jcuda.runtime.JCuda.cudaMalloc;
import static jcuda.runtime.JCuda.cudaMallocHost;
import static jcuda.runtime.JCuda.cudaMemcpy;
import static jcuda.runtime.JCuda.cudaMemset;
import static jcuda.runtime.cudaError.cudaErrorInvalidMemcpyDirection;
import static jcuda.runtime.cudaError.cudaErrorInvalidValue;
import static jcuda.runtime.cudaError.cudaErrorMemoryAllocation;
import static jcuda.runtime.cudaError.cudaSuccess;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDefault;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDeviceToDevice;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyHostToDevice;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyHostToHost;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import jcuda.Pointer;
import jcuda.Sizeof;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The runtime's allocations, copies and fills. */
class MemoryTest {
  @AutoClose private final Workbench bench = new Workbench();
  private final Pointer memory = bench.upload(1, 2, 3, 4);

  @Test
  void copiesEveryTypeOfArrayAtEveryAlignment() {
    byte[] bytes = new byte[16];
    new Random(1).nextBytes(bytes);
    List<Pointer> arrays =
        List.of(
            Pointer.to(new byte[16]),
            Pointer.to(new char[8]),
            Pointer.to(new short[8]),
            Pointer.to(new int[4]),
            Pointer.to(new float[4]),
            Pointer.to(new long[2]),
            Pointer.to(new double[2]),
            Pointer.to(ByteBuffer.allocateDirect(16).asIntBuffer()));
    for (Pointer array : arrays) {
      for (int from = 0; from < 16; from++) {
        for (int to = from; to <= 16; to++) {
          copy(array, Pointer.to(bytes), 16);
          copy(memory, array, 16);
          assertEquals(cudaSuccess, cudaMemset(memory.withByteOffset(from), 0x1AB, to - from));
          copy(array.withByteOffset(from), memory.withByteOffset(from), to - from);

          byte[] expected = bytes.clone();
          Arrays.fill(expected, from, to, (byte) 0xAB);
          byte[] actual = new byte[16];
          copy(Pointer.to(actual), array, from);
          copy(Pointer.to(actual).withByteOffset(from), array.withByteOffset(from), 16 - from);
          assertArrayEquals(expected, actual, array + " from " + from + " to " + to);
        }
      }
    }
  }

  @Test
  void copiesMoreThanTheStagingBufferHolds() {
    int[] source = new Random(2).ints(900_001).toArray();
    long bytes = 4L * source.length;
    Pointer second = bench.upload(new int[source.length]);
    assertEquals(
        cudaSuccess, cudaMemcpy(second, bench.upload(source), bytes, cudaMemcpyDeviceToDevice));
    int[] shifted = new int[source.length + 1];
    copy(Pointer.to(shifted).withByteOffset(1), second, bytes);
    int[] back = new int[source.length];
    assertEquals(
        cudaSuccess,
        cudaMemcpy(
            Pointer.to(back), Pointer.to(shifted).withByteOffset(1), bytes, cudaMemcpyHostToHost));
    assertArrayEquals(source, back);
  }

  @Test
  void toIsTheStartOfAHeapSlicesArrayAndToBufferItsPosition() {
    IntBuffer slice = IntBuffer.wrap(new int[] {9, 5, 6, 7, 8}).slice(1, 3).position(2);
    copy(memory, Pointer.to(slice), 16);
    assertArrayEquals(new int[] {9, 5, 6, 7}, Workbench.download(memory, 4));
    copy(memory, Pointer.toBuffer(slice), 8);
    assertArrayEquals(new int[] {7, 8, 6, 7}, Workbench.download(memory, 4));
    copy(Pointer.to(slice), memory, 4);
    assertArrayEquals(new int[] {7, 5, 6, 7, 8}, slice.array());
    assertEquals(2, slice.position());
    assertEquals(
        cudaErrorInvalidValue, cudaMemcpy(memory, Pointer.toBuffer(slice), 9, cudaMemcpyDefault));
    assertThrows(IllegalArgumentException.class, () -> Pointer.to(slice.asReadOnlyBuffer()));
  }

  @Test
  void toIsTheStartOfADirectSliceAndToBufferItsPosition() {
    IntBuffer whole = ByteBuffer.allocateDirect(16).order(ByteOrder.nativeOrder()).asIntBuffer();
    IntBuffer slice = whole.put(new int[] {9, 5, 6, 7}).slice(1, 3).position(2);
    copy(memory, Pointer.to(slice), 4);
    copy(memory.withByteOffset(4), Pointer.toBuffer(slice), 4);
    assertArrayEquals(new int[] {5, 7, 3, 4}, Workbench.download(memory, 4));
    assertEquals(2, slice.position());
  }

  @Test
  void theByteBufferOfToBufferStartsWhereItsOffsetCounts() {
    byte[] bytes = {9, 5, 6, 7};
    ByteBuffer heap = ByteBuffer.wrap(bytes).slice(1, 3).position(2);
    ByteBuffer direct = ByteBuffer.allocateDirect(4).put(bytes).slice(1, 3).position(2);
    assertEquals(ByteBuffer.wrap(bytes), Pointer.toBuffer(heap).getByteBuffer());
    assertEquals(ByteBuffer.wrap(bytes, 1, 3), Pointer.toBuffer(direct).getByteBuffer());
    byte[] copied = new byte[2];
    copy(Pointer.to(copied), Pointer.toBuffer(heap), 1);
    copy(Pointer.to(copied).withByteOffset(1), Pointer.toBuffer(direct), 1);
    assertArrayEquals(new byte[] {7, 7}, copied);
  }

  @Test
  void hostAllocGivesPinnedMemoryForEveryKnownFlag() {
    Pointer pinned = new Pointer();
    int all = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
    for (int flags = cudaHostAllocDefault; flags <= all; flags++) {
      assertEquals(cudaSuccess, cudaHostAlloc(pinned, 16, flags));
      copy(pinned, memory, 16);
      assertEquals(IntBuffer.wrap(new int[] {1, 2, 3, 4}), pinned.getByteBuffer().asIntBuffer());
      assertEquals(cudaSuccess, cudaFreeHost(pinned));
    }
    assertEquals(cudaErrorInvalidValue, cudaHostAlloc(pinned, 16, all + 1));
  }

  @Test
  void copiesArraysOfPointers() {
    Pointer slot = bench.upload(0, 0);
    copy(slot, Pointer.to(memory.withByteOffset(8)), Sizeof.POINTER);
    Pointer arrived = new Pointer();
    copy(Pointer.to(arrived), slot, Sizeof.POINTER);
    assertArrayEquals(new int[] {3, 4}, Workbench.download(arrived, 2));
    assertEquals(
        cudaErrorInvalidValue,
        cudaMemcpy(slot, Pointer.to(Pointer.to(new int[1])), 8, cudaMemcpyDefault));
  }

  @Test
  void aBadCopyOrFillChangesNothing() {
    int[] array = {5, 6, 7, 8};
    Pointer host = Pointer.to(array);
    Pointer readOnly = Pointer.to(ByteBuffer.allocateDirect(16).asReadOnlyBuffer());
    for (Pointer bad :
        List.of(
            new Pointer(),
            memory.withByteOffset(4),
            memory.withByteOffset(-4),
            host.withByteOffset(1),
            host.withByteOffset(-1),
            host.withByteOffset(Long.MAX_VALUE),
            Pointer.to(ByteBuffer.allocateDirect(15)))) {
      for (Pointer good : List.of(memory, host)) {
        assertEquals(cudaErrorInvalidValue, cudaMemcpy(bad, good, 16, cudaMemcpyDefault));
        assertEquals(cudaErrorInvalidValue, cudaMemcpy(good, bad, 16, cudaMemcpyDefault));
      }
      assertEquals(cudaErrorInvalidValue, cudaMemset(bad, 0, 16));
    }
    assertEquals(cudaErrorInvalidValue, cudaMemcpy(readOnly, memory, 16, cudaMemcpyDeviceToHost));
    assertEquals(cudaErrorInvalidValue, cudaMemcpy(memory, host, -1, cudaMemcpyHostToDevice));
    assertEquals(cudaErrorInvalidValue, cudaMemcpy(host, memory, 16, cudaMemcpyHostToDevice));
    assertEquals(cudaErrorInvalidMemcpyDirection, cudaMemcpy(memory, host, 16, 5));
    assertEquals(cudaErrorInvalidValue, cudaMemset(memory, 0, -1));
    assertArrayEquals(new int[] {5, 6, 7, 8}, array);
    assertArrayEquals(new int[] {1, 2, 3, 4}, Workbench.download(memory, 4));
  }

  @Test
  void aFailedAllocationLeavesThePointerAlone() {
    assertEquals(cudaErrorInvalidValue, cudaMalloc(memory, -1));
    assertEquals(cudaErrorInvalidValue, cudaMallocHost(memory, -1));
    assertEquals(cudaErrorMemoryAllocation, cudaMalloc(memory, 1L << 45));
    assertEquals(cudaErrorMemoryAllocation, cudaMallocHost(memory, Long.MAX_VALUE));
    assertArrayEquals(new int[] {1, 2, 3, 4}, Workbench.download(memory, 4));
  }

  @Test
  void noBytesGiveANullPointer() {
    Pointer pointer = memory.withByteOffset(4);
    assertEquals(cudaSuccess, cudaMalloc(pointer, 0));
    assertEquals(new Pointer().toString(), pointer.toString());
    assertEquals(cudaSuccess, cudaFree(pointer));
    assertEquals(cudaSuccess, cudaMallocHost(pointer, 0));
    assertEquals(cudaSuccess, cudaFreeHost(pointer));
  }

  @Test
  void freesOnlyTheStartOfALiveAllocation() {
    Pointer pointer = new Pointer();
    assertEquals(cudaSuccess, cudaMalloc(pointer, 16));
    assertEquals(cudaErrorInvalidValue, cudaFree(pointer.withByteOffset(4)));
    assertEquals(cudaErrorInvalidValue, cudaFree(Pointer.to(new int[1])));
    assertEquals(cudaErrorInvalidValue, cudaFreeHost(pointer));
    assertEquals(cudaSuccess, cudaFree(pointer));
    assertEquals(cudaErrorInvalidValue, cudaFree(pointer));
    assertEquals(cudaErrorInvalidValue, cudaMemcpy(memory, pointer, 16, cudaMemcpyDeviceToDevice));
  }

  @Test
  void aPinnedBufferIsHarmlessAfterItsMemoryIsFreed() {
    Pointer pinned = new Pointer();
    assertEquals(cudaSuccess, cudaMallocHost(pinned, 16));
    copy(pinned, memory, 16);
    IntBuffer view = pinned.getByteBuffer(8, 8).asIntBuffer();
    assertEquals(IntBuffer.wrap(new int[] {3, 4}), view);
    assertEquals(cudaErrorInvalidValue, cudaFree(pinned));
    assertEquals(cudaSuccess, cudaFreeHost(pinned));
    assertEquals(cudaErrorInvalidValue, cudaMemcpy(memory, pinned, 16, cudaMemcpyHostToDevice));
    // Reusing the pointer leaves the view as the only way to the old buffer.
    assertEquals(cudaSuccess, cudaMallocHost(pinned, 0));
    System.gc();
    assertEquals(0, view.get(0));
  }

  private static void copy(Pointer target, Pointer source, long bytes) {
    assertEquals(cudaSuccess, cudaMemcpy(target, source, bytes, cudaMemcpyDefault));
  }
}
