package jcuhash.internal;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;

/**
 * Where a batch's elements lie. The native library reads the fields.
 *
 * @param place one of the constants
 * @param type the elements' type, by its code
 * @param width the bytes in one element
 * @param memory what holds the elements, which a call thus keeps reachable
 * @param start the first element's byte offset in a heap array, else its address
 * @param length the number of elements
 */
public record Batch(int place, int type, int width, Object memory, long start, long length) {
  /** The memory is an array of the elements' type. */
  public static final int ARRAY = 0;

  /** The memory is a {@code byte[]}. */
  public static final int BYTES = 1;

  /** The memory is a direct buffer. */
  public static final int DIRECT = 2;

  /** The memory is a column's {@link Resource}. */
  public static final int COLUMN = 3;

  /** The longest array that every JVM can make. */
  public static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;

  /** A buffer's elements from its position to its limit. */
  public static Batch of(Buffer buffer, int type) {
    NativeLibrary.load();
    // The duplicate's bounds are consistent whatever another thread does to the buffer's.
    Buffer elements = buffer.duplicate().slice();
    int width = Buffers.elementBytes(elements);
    int length = elements.capacity();
    if (elements.isDirect()) {
      return new Batch(DIRECT, type, width, elements, BufferNatives.address(elements), length);
    }
    Object array = elements.hasArray() ? elements.array() : BufferNatives.base(elements);
    long start =
        elements.hasArray()
            ? (long) elements.arrayOffset() * width
            : BufferNatives.address(elements) - BufferNatives.address(wrap(array));
    return new Batch(array instanceof byte[] ? BYTES : ARRAY, type, width, array, start, length);
  }

  /** Some of the elements. The caller has checked the bounds. */
  public Batch slice(long from, long count) {
    return new Batch(place, type, width, memory, start + from * width, count);
  }

  /** Whether the elements lie in a Java array. */
  public boolean isOnHeap() {
    return place == ARRAY || place == BYTES;
  }

  /** Whether both share bytes of one Java array. The native library compares addresses itself. */
  public boolean overlapsOnHeap(Batch other) {
    return isOnHeap()
        && memory == other.memory
        && Math.max(start, other.start) < Math.min(end(), other.end());
  }

  private long end() {
    return start + length * width;
  }

  private static Buffer wrap(Object array) {
    if (array instanceof byte[] bytes) {
      return ByteBuffer.wrap(bytes);
    }
    if (array instanceof int[] ints) {
      return IntBuffer.wrap(ints);
    }
    if (array instanceof long[] longs) {
      return LongBuffer.wrap(longs);
    }
    return array instanceof float[] floats
        ? FloatBuffer.wrap(floats)
        : DoubleBuffer.wrap((double[]) array);
  }
}
