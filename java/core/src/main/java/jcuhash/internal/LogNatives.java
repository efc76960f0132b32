package jcuhash.internal;

/** The native library's log, which goes to standard error. */
public final class LogNatives {
  private LogNatives() {}

  /** Starts the log with the filter in {@code JCUHASH_LOG}. */
  static native void start();

  /** Sets the most detailed level that is written, as the ordinal of a {@code jcuda.LogLevel}. */
  public static native void setLevel(int level);

  /** Logs why a call failed, for programs that see only its status code. */
  public static native void failure(String message);
}
