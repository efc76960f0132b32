package jcuhash;

import jcuhash.internal.KernelViewNatives;
import jcuhash.internal.NativeLibrary;
import jcuhash.internal.Resource;
import jcuhash.internal.Unshaded;

/**
 * A read-only view of a map, set or index of {@code INT} or {@code LONG} keys, for lookups from
 * your own kernels. A kernel includes the {@link #header()}, and takes the {@link #argument()} by
 * value:
 *
 * <pre>{@code
 * #include "jcuhash_view.cuh"
 * extern "C" __global__ void price(jcuhash::View<int, double> prices, int item, double* out) {
 *   *out = prices.find(item, 0.0);
 * }
 * }</pre>
 *
 * <p>It must run in the container's CUDA context, on any stream. While a view is open, a call that
 * would change its container throws {@link IllegalStateException}. Closing the container frees its
 * memory only once its views are closed.
 */
public final class KernelView implements AutoCloseable {
  /** The name under which a kernel includes the {@link #header()}. */
  public static final String HEADER_NAME = Unshaded.text("<jcuhash_view.cuh>");

  private final Resource view;

  KernelView(Resource container) {
    view =
        Resource.owning(
            KernelViewNatives.open(container), KernelViewNatives::release, "KernelView");
  }

  /**
   * {@return the text of the header, as NVRTC takes it} It defines {@code jcuhash::View} with
   * {@code find} and {@code contains}, and the classes of a {@link KernelWriter}. The layout behind
   * it may change with any release, so compile against the header of the library that runs.
   */
  public static String header() {
    NativeLibrary.load();
    return KernelViewNatives.header();
  }

  /**
   * {@return the bytes of the {@code jcuhash::View}, in a new array} With JCuda, the kernel's
   * parameter is {@code Pointer.to(view.argument())}. They are valid until this is closed.
   *
   * @throws IllegalStateException if this is closed
   */
  public long[] argument() {
    return KernelViewNatives.words(view);
  }

  /**
   * Waits for all kernels in the context, and lets the container change again. It may be repeated.
   */
  @Override
  public void close() {
    view.close();
  }

  @Override
  public String toString() {
    return "KernelView[" + (view.isClosed() ? "closed" : "open") + "]";
  }
}
