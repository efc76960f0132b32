package jcuhash.internal;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A native object, released by {@link #close()} or else once this is unreachable.
 *
 * <p>Native methods take the resource and not its handle. An argument is reachable until the call
 * returns, so the cleaner cannot release what a call is about to use.
 */
public final class Resource {
  /** Apart from the resource, so that its thread starts with the first one. */
  private static final class Release implements Runnable {
    static final Cleaner CLEANER = Cleaner.create();

    private final long handle;
    private final LongConsumer release;
    private final @Nullable String owner;
    private volatile boolean closed;

    Release(long handle, LongConsumer release, @Nullable String owner) {
      this.handle = handle;
      this.release = release;
      this.owner = owner;
    }

    @Override
    public void run() {
      if (!closed && owner != null) {
        warnUnclosed(owner);
      }
      release.accept(handle);
    }
  }

  /** The native library reads it. */
  private final long handle;

  private final Release release;
  private final Cleaner.Cleanable cleanable;

  private Resource(Release release) {
    this.handle = release.handle;
    this.release = release;
    this.cleanable = Release.CLEANER.register(this, release);
  }

  /** One that holds memory. If it is dropped unclosed, a warning names the class {@code owner}. */
  public static Resource owning(long handle, LongConsumer release, String owner) {
    return new Resource(new Release(handle, release, owner));
  }

  /** One that needs no closing. */
  public static Resource borrowing(long handle, LongConsumer release) {
    return new Resource(new Release(handle, release, null));
  }

  /** Whether {@link #close()} has been called. */
  public boolean isClosed() {
    return release.closed;
  }

  /** Releases the object once. Each of several racing calls returns only when that is done. */
  public synchronized void close() {
    release.closed = true;
    cleanable.clean();
    Reference.reachabilityFence(this);
  }

  private static native void warnUnclosed(String owner);
}
