package jcuhash.internal;

import java.nio.Buffer;

/**
 * Where a buffer's elements lie, which {@link Buffer} keeps private. A heap buffer that is
 * read-only or a view of bytes hides its array, so without this an overlap with it would go
 * unnoticed.
 */
final class BufferNatives {
  private BufferNatives() {}

  static native Object base(Buffer buffer);

  /** Where element 0 lies: in a heap buffer, counted from the header of its array. */
  static native long address(Buffer buffer);
}
