package jcuhash;

import jcuhash.internal.Operand;

/** What a {@link Column} holds: one field, or a frame's. */
sealed interface Rows permits FieldRows, FrameRows {
  long length();

  /** The rows as a native method takes them. */
  Operand operand();

  /** A view. The caller has checked the bounds. */
  Rows slice(long from, long length);

  /** Whether the owner of their memory has been closed. */
  boolean isClosed();

  /** Frees the memory, unless these are a view. */
  void close();
}
