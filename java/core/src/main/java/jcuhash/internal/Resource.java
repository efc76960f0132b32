package jcuhash.internal;

import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A native object, released by {@link #close()} or else once this is unreachable.
 *
 * <p>Native methods take the resource and not its handle. An argument is reachable until the call
 * returns, so the {@link Reaper} cannot release what a call is about to use.
 */
public final class Resource implements AutoCloseable {
  /** The native library reads it. */
  private final long handle;

  private final AtomicBoolean closed;
  private final Reaper.Duty release;

  private Resource(long handle, LongConsumer release, @Nullable String owner) {
    AtomicBoolean closed = new AtomicBoolean();
    this.handle = handle;
    this.closed = closed;
    this.release =
        Reaper.register(
            this,
            owner != null,
            () -> {
              if (!closed.get() && owner != null) {
                warnUnclosed(owner);
              }
              release.accept(handle);
            });
  }

  /** A resource with memory. If it is dropped unclosed, a warning names {@code owner}. */
  public static Resource owning(long handle, LongConsumer release, String owner) {
    return new Resource(handle, release, owner);
  }

  /** A resource that may be dropped unclosed, without a warning. */
  public static Resource borrowing(long handle, LongConsumer release) {
    return new Resource(handle, release, null);
  }

  /** A resource without a native object, which only tells whether it has been closed. */
  public static Resource empty() {
    return borrowing(0, handle -> {});
  }

  /** Whether {@link #close()} has been called. */
  public boolean isClosed() {
    return closed.get();
  }

  /** Releases the object once. Each of several racing calls returns only when that is done. */
  @Override
  public void close() {
    closed.set(true);
    release.run();
    Reference.reachabilityFence(this);
  }

  /** The native library calls this when a device's memory runs out. */
  private static boolean releaseUnreachable() {
    return Reaper.releaseUnreachable();
  }

  private static native void warnUnclosed(String owner);
}
