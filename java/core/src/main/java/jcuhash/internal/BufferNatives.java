package jcuhash.internal;

import java.nio.Buffer;

/**
 * Where a buffer's elements lie, which {@link Buffer} keeps to its package. A heap buffer that is
 * read-only or a view of bytes shows no array, so an overlap with it would go unseen.
 */
final class BufferNatives {
  private BufferNatives() {}

  static native Object base(Buffer buffer);

  /** Where element 0 lies: in a heap buffer, counted from the header of its array. */
  static native long address(Buffer buffer);
}
