package jcuda;

/** How much is logged. Each level includes those before it. */
public enum LogLevel {
  /** Nothing. */
  LOG_QUIET,
  /** Errors that no call can report. */
  LOG_ERROR,
  /** Warnings, such as that a GPU is present but unusable. This is the first setting. */
  LOG_WARNING,
  /** The cause of each failed call. */
  LOG_INFO,
  /** Details for finding faults. */
  LOG_DEBUG,
  /** Everything. */
  LOG_TRACE,
  /** The same as {@link #LOG_TRACE}. */
  LOG_DEBUGTRACE
}
