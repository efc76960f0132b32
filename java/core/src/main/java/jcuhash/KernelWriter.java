package jcuhash;

import jcuhash.internal.KernelWriterNatives;
import jcuhash.internal.Resource;

/**
 * Lets your own kernels add keys to a map, set or index, or remove some. A kernel includes {@link
 * KernelView#header()}, and takes the {@link #argument()} by value:
 *
 * <pre>{@code
 * #include "jcuhash_view.cuh"
 * extern "C" __global__ void count(jcuhash::Writer<int, int> counts, const int* items) {
 *   if (int* count = counts.find_or_insert(items[threadIdx.x])) atomicAdd(count, 1);
 * }
 * }</pre>
 *
 * <p>Any number of launches may share it, on any streams of the container's CUDA context. For a
 * table on the CPU, any host threads may. Of all threads that bring one key, exactly one adds or
 * erases it.
 *
 * <p>While it is open, other calls on its container throw {@link IllegalStateException}. Closing
 * the container frees its memory only once this is closed.
 */
public final class KernelWriter implements AutoCloseable {
  private final Resource writer;

  KernelWriter(long handle) {
    writer = Resource.owning(handle, KernelWriterNatives::release, "KernelWriter");
  }

  /**
   * {@return the bytes of the {@code jcuhash::Writer}, {@code Indexer} or {@code Eraser}, in a new
   * array} With JCuda, the kernel's parameter is {@code Pointer.to(writer.argument())}. They are
   * valid until this is closed.
   *
   * @throws IllegalStateException if this is closed, as do the counts
   */
  public long[] argument() {
    return KernelWriterNatives.words(writer);
  }

  /** {@return how many keys have been added so far} Waits for all kernels in the context. */
  public long added() {
    return KernelWriterNatives.counts(writer)[0];
  }

  /** {@return how many calls have found no room so far} Waits for all kernels in the context. */
  public long failed() {
    return KernelWriterNatives.counts(writer)[1];
  }

  /** {@return how many keys have been removed so far} Waits for all kernels in the context. */
  public long erased() {
    return KernelWriterNatives.counts(writer)[2];
  }

  /**
   * Waits for all kernels in the context, and makes the changes the container's. It cannot fail for
   * lack of memory, and may be repeated.
   */
  @Override
  public void close() {
    writer.close();
  }

  @Override
  public String toString() {
    return "KernelWriter[" + (writer.isClosed() ? "closed" : "open") + "]";
  }
}
