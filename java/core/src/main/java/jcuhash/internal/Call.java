package jcuhash.internal;

import java.io.IOException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.Lock;
import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;

/**
 * Runs the native part of a call that may take long: an interrupt stops it, and Flight Recorder
 * sees it. What such a call does through other calls is part of it.
 */
public final class Call {
  /** The work of a call, which may throw what a stream does. */
  public interface Work<T, E extends Exception> {
    T run() throws E;
  }

  // A thread's state is an array, since an object of ours would keep the class loader alive for as
  // long as that thread lives. These are the places in it.
  private static final int MODE = 0;
  private static final int IS_RECORDED = 1;
  static final int GPU = 2;
  static final int BYTES_TO_GPU = 3;
  static final int BYTES_FROM_GPU = 4;
  static final int HAS_GROWN = 5;

  private static final int NOT_IN_A_CALL = 0;
  private static final int INTERRUPTIBLE = 1;

  /** The thread's flag was set before the call began. */
  private static final int UNINTERRUPTIBLE = 2;

  private static final ThreadLocal<long[]> STATE =
      ThreadLocal.withInitial(() -> new long[HAS_GROWN + 1]);

  private static final boolean HAS_FLIGHT_RECORDER = hasFlightRecorder();

  private Call() {}

  /** Runs a call of so many rows, or of 0 if it takes none. */
  public static <T, E extends Exception> T get(long rows, Work<T, E> work) throws E {
    return inTurn(null, rows, work);
  }

  /** The same for work without a result. */
  public static void run(long rows, Runnable work) {
    get(rows, withoutResult(work));
  }

  public static Work<@Nullable Void, RuntimeException> withoutResult(Runnable work) {
    return () -> {
      work.run();
      return null;
    };
  }

  /**
   * The same for a call that may have to wait for its turn. It waits here and not in native code,
   * where a virtual thread would hold its carrier.
   */
  public static <T, E extends Exception> T inTurn(@Nullable Lock turn, long rows, Work<T, E> work)
      throws E {
    long[] state = STATE.get();
    if (state[MODE] != NOT_IN_A_CALL) {
      return turn == null ? work.run() : holding(turn, state, work);
    }
    state[MODE] = Thread.currentThread().isInterrupted() ? UNINTERRUPTIBLE : INTERRUPTIBLE;
    try {
      Work<T, E> whole = turn == null ? work : () -> holding(turn, state, work);
      boolean mayRecord = HAS_FLIGHT_RECORDER && FlightRecorder.isInitialized();
      return mayRecord ? recorded(state, rows, whole) : whole.run();
    } finally {
      state[MODE] = NOT_IN_A_CALL;
    }
  }

  /** Runs the user's code, such as a stream's, in the middle of a call. Its own calls are apart. */
  static <T> T outside(Work<T, IOException> usersCode) throws IOException {
    if (isInterrupted()) {
      throw cancellation();
    }
    long[] state = STATE.get();
    leaveCarrier(state);
    STATE.remove();
    try {
      return usersCode.run();
    } finally {
      STATE.set(state);
      enterCarrier(state);
    }
  }

  private static <T, E extends Exception> T holding(Lock turn, long[] state, Work<T, E> work)
      throws E {
    try {
      if (state[MODE] == INTERRUPTIBLE) {
        turn.lockInterruptibly();
      } else {
        turn.lock();
      }
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw cancellation();
    }
    try {
      // Waiting is the first thing that a call does, so this loses nothing of its tally.
      enterCarrier(state);
      return work.run();
    } finally {
      turn.unlock();
    }
  }

  private static <T, E extends Exception> T recorded(long[] state, long rows, Work<T, E> work)
      throws E {
    CallEvent event = new CallEvent();
    if (!event.isEnabled()) {
      return work.run();
    }
    state[IS_RECORDED] = 1;
    state[GPU] = -1;
    state[BYTES_TO_GPU] = state[BYTES_FROM_GPU] = state[HAS_GROWN] = 0;
    enterCarrier(state);
    event.begin();
    try {
      return work.run();
    } finally {
      event.end();
      if (event.shouldCommit()) {
        leaveCarrier(state);
        event.describe(rows, state);
        event.commit();
      }
      state[IS_RECORDED] = 0;
    }
  }

  /**
   * The native library keeps a tally for each carrier, and a virtual thread that waits may move.
   */
  private static void leaveCarrier(long[] state) {
    if (state[IS_RECORDED] != 0) {
      long[] tally = new long[4];
      takeTally(tally);
      state[GPU] = Math.max(state[GPU], tally[0]);
      state[BYTES_TO_GPU] += tally[1];
      state[BYTES_FROM_GPU] += tally[2];
      state[HAS_GROWN] |= tally[3];
    }
  }

  private static void enterCarrier(long[] state) {
    if (state[IS_RECORDED] != 0) {
      clearTally();
    }
  }

  private static CancellationException cancellation() {
    return new CancellationException("the thread was interrupted");
  }

  private static boolean hasFlightRecorder() {
    try {
      FlightRecorder.isInitialized();
      return true;
    } catch (LinkageError withoutTheModule) {
      return false;
    }
  }

  /** The native library asks this too. */
  private static boolean isInterrupted() {
    return Thread.currentThread().isInterrupted() && STATE.get()[MODE] == INTERRUPTIBLE;
  }

  static native void setMostThreads(int threads);

  private static native void clearTally();

  /** The GPU's number or -1, the bytes to it and from it, and 1 if a table has grown. */
  private static native void takeTally(long[] tally);
}
