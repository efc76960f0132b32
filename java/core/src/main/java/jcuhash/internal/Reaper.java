package jcuhash.internal;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Releases what belongs to objects that have become unreachable. Unlike a {@code Cleaner}'s, its
 * thread ends when no memory is at stake, and so lets the class loader go.
 */
public final class Reaper {
  private static final long IDLE_MILLIS = 2000;
  private static final String THREAD_NAME = Unshaded.text("<jcuhash-reaper>");

  private static final ReferenceQueue<Object> UNREACHABLE = new ReferenceQueue<>();

  // The duties that have not been done yet.
  private static final Set<Duty> HOLDING_MEMORY = ConcurrentHashMap.newKeySet();
  private static final Set<Duty> OTHERS = ConcurrentHashMap.newKeySet();

  private static final AtomicBoolean HAS_THREAD = new AtomicBoolean();

  /** A release that runs once. */
  public static final class Duty extends PhantomReference<Object> {
    private final Set<Duty> undone;
    private final Runnable release;

    private Duty(Object object, Set<Duty> undone, Runnable release) {
      super(object, UNREACHABLE);
      this.undone = undone;
      this.release = release;
    }

    /** Each of several racing calls returns only when the release is done. */
    synchronized void run() {
      if (undone.contains(this)) {
        try {
          release.run();
        } finally {
          undone.remove(this);
          clear();
        }
      }
    }
  }

  private Reaper() {}

  /**
   * Has {@code release}, which must not refer to the object, run once that is unreachable. Unless
   * it {@code holdsMemory}, that may wait until something else is registered.
   */
  public static Duty register(Object object, boolean holdsMemory, Runnable release) {
    Duty duty = new Duty(object, holdsMemory ? HOLDING_MEMORY : OTHERS, release);
    duty.undone.add(duty);
    if (!HAS_THREAD.get() && HAS_THREAD.compareAndSet(false, true)) {
      start();
    }
    return duty;
  }

  /**
   * Collects the garbage, and releases the memory of that at once. Returns whether there was any.
   */
  static boolean releaseUnreachable() {
    if (HOLDING_MEMORY.isEmpty()) {
      return false;
    }
    System.gc();
    boolean any = false;
    for (Duty duty : HOLDING_MEMORY) {
      if (duty.refersTo(null)) {
        duty.run();
        any = true;
      }
    }
    return any;
  }

  private static void start() {
    try {
      Thread thread = new Thread(null, Reaper::reap, THREAD_NAME, 0, false);
      thread.setDaemon(true);
      thread.setContextClassLoader(null);
      thread.start();
    } catch (OutOfMemoryError noMoreThreads) {
      // The next registration tries again.
      HAS_THREAD.set(false);
    }
  }

  private static void reap() {
    do {
      while (reapOne() || !HOLDING_MEMORY.isEmpty()) {
        continue;
      }
      HAS_THREAD.set(false);
      // What was registered just now has found a thread, and started none.
    } while (!HOLDING_MEMORY.isEmpty() && HAS_THREAD.compareAndSet(false, true));
  }

  /** Returns false if nothing came for a while. */
  private static boolean reapOne() {
    try {
      Duty duty = (Duty) UNREACHABLE.remove(IDLE_MILLIS);
      if (duty != null) {
        duty.run();
      }
      return duty != null;
    } catch (InterruptedException | RuntimeException concernsNoOtherDuty) {
      return true;
    }
  }
}
