package jcuda.runtime;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import jcuda.Pointer;
import jcuhash.internal.PointerNatives;
import jcuhash.internal.Reaper;
import jcuhash.internal.RuntimeNatives;

/**
 * Allocates pinned memory together with its byte buffer. A program can keep that buffer past {@code
 * cudaFreeHost}, so freeing gives back the memory but leaves its addresses mapped until the buffer
 * and all its slices are unreachable.
 */
final class PinnedMemory {
  private PinnedMemory() {}

  static void allocate(Pointer pointer, long bytes) {
    if (bytes == 0) {
      PointerNatives.assign(pointer, 0, null);
      return;
    }
    long[] addressAndPages = new long[2];
    ByteBuffer view = RuntimeNatives.allocatePinned(bytes, addressAndPages);
    long pages = addressAndPages[1];
    Reaper.register(view, false, () -> RuntimeNatives.releasePages(pages));
    PointerNatives.assign(pointer, addressAndPages[0], view.order(ByteOrder.nativeOrder()));
  }
}
