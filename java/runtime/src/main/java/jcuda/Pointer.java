package jcuda;

import static java.util.Objects.requireNonNull;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;
import jcuhash.internal.Buffers;
import org.jspecify.annotations.Nullable;

/** Points to device memory, pinned memory, a Java array, a buffer, or other pointers. */
@SuppressWarnings("exports") // Programs need not have JSpecify.
public class Pointer extends NativePointerObject {
  // The native library reads and writes these by name, as it does in JCuda.
  private long byteOffset;
  private @Nullable Buffer buffer;
  private NativePointerObject @Nullable [] pointers;

  /** Creates a null pointer, for an allocation to fill in. */
  public Pointer() {}

  /**
   * Creates a pointer to native memory.
   *
   * @param nativePointerValue its address
   */
  protected Pointer(long nativePointerValue) {
    super(nativePointerValue);
  }

  /**
   * Copies a pointer.
   *
   * @param other the original
   */
  protected Pointer(Pointer other) {
    this(other, 0);
  }

  /**
   * Copies a pointer and moves the copy.
   *
   * @param other the original
   * @param byteOffset how far, in bytes
   */
  protected Pointer(Pointer other, long byteOffset) {
    super(other);
    this.byteOffset = other.byteOffset + byteOffset;
    this.buffer = other.buffer;
    this.pointers = other.pointers;
  }

  /**
   * {@return a pointer to the start of an array}
   *
   * @param values the array, which is not copied
   */
  public static Pointer to(byte[] values) {
    return to(ByteBuffer.wrap(requireNonNull(values, "values")));
  }

  /**
   * {@return a pointer to the start of an array}
   *
   * @param values the array, which is not copied
   */
  public static Pointer to(char[] values) {
    return to(CharBuffer.wrap(requireNonNull(values, "values")));
  }

  /**
   * {@return a pointer to the start of an array}
   *
   * @param values the array, which is not copied
   */
  public static Pointer to(short[] values) {
    return to(ShortBuffer.wrap(requireNonNull(values, "values")));
  }

  /**
   * {@return a pointer to the start of an array}
   *
   * @param values the array, which is not copied
   */
  public static Pointer to(int[] values) {
    return to(IntBuffer.wrap(requireNonNull(values, "values")));
  }

  /**
   * {@return a pointer to the start of an array}
   *
   * @param values the array, which is not copied
   */
  public static Pointer to(float[] values) {
    return to(FloatBuffer.wrap(requireNonNull(values, "values")));
  }

  /**
   * {@return a pointer to the start of an array}
   *
   * @param values the array, which is not copied
   */
  public static Pointer to(long[] values) {
    return to(LongBuffer.wrap(requireNonNull(values, "values")));
  }

  /**
   * {@return a pointer to the start of an array}
   *
   * @param values the array, which is not copied
   */
  public static Pointer to(double[] values) {
    return to(DoubleBuffer.wrap(requireNonNull(values, "values")));
  }

  /**
   * {@return a pointer to the start of a direct buffer, or of the array behind any other} As in
   * JCuda, the position does not count, and neither does where a slice starts in its array: see
   * {@link #toBuffer}.
   *
   * @param buffer a direct buffer, or one with an accessible array
   * @throws IllegalArgumentException if the buffer is neither, or null
   */
  public static Pointer to(Buffer buffer) {
    if (buffer == null || !(buffer.isDirect() || buffer.hasArray())) {
      throw new IllegalArgumentException("buffer must be direct or have an accessible array");
    }
    Pointer pointer = new Pointer();
    pointer.buffer = buffer;
    return pointer;
  }

  /**
   * {@return a pointer to an array of the addresses that other pointers hold}
   *
   * @param pointers the others
   * @throws IllegalArgumentException if the array is null
   */
  public static Pointer to(NativePointerObject... pointers) {
    if (pointers == null) {
      throw new IllegalArgumentException("pointers is null");
    }
    Pointer pointer = new Pointer();
    pointer.pointers = pointers;
    return pointer;
  }

  /**
   * {@return a pointer to the element at a buffer's present position}
   *
   * @param buffer a direct buffer, or one with an accessible array
   * @throws IllegalArgumentException if the buffer is neither, or null
   */
  public static Pointer toBuffer(Buffer buffer) {
    Pointer start = to(buffer);
    long elements = buffer.position() + (buffer.isDirect() ? 0L : buffer.arrayOffset());
    // As in JCuda, getByteBuffer() then starts at offset 0, not at the position.
    if (buffer instanceof ByteBuffer bytes) {
      start = to(bytes.isDirect() ? bytes.duplicate().position(0) : ByteBuffer.wrap(bytes.array()));
    }
    return start.withByteOffset(elements * Buffers.elementBytes(buffer));
  }

  /**
   * {@return a pointer further on in the same memory}
   *
   * @param byteOffset how much further, in bytes
   */
  public Pointer withByteOffset(long byteOffset) {
    return new Pointer(this, byteOffset);
  }

  /**
   * {@return a view, in native byte order, of the pinned memory or the byte buffer that this points
   * to; null for other memory} As in JCuda, the pointer's own offset does not count.
   */
  public @Nullable ByteBuffer getByteBuffer() {
    return buffer instanceof ByteBuffer bytes ? bytes.slice().order(ByteOrder.nativeOrder()) : null;
  }

  /**
   * {@return a part of {@link #getByteBuffer()}, or null where that is null}
   *
   * @param byteOffset where the part starts
   * @param byteSize its length
   * @throws IllegalArgumentException if the part lies outside the memory
   * @throws ArithmeticException if an int cannot hold its bounds
   */
  public @Nullable ByteBuffer getByteBuffer(long byteOffset, long byteSize) {
    ByteBuffer whole = getByteBuffer();
    if (whole == null) {
      return null;
    }
    whole.limit(Math.toIntExact(byteOffset + byteSize)).position(Math.toIntExact(byteOffset));
    return whole.slice().order(ByteOrder.nativeOrder());
  }

  /** {@return the distance from the start of the memory, in bytes} */
  protected long getByteOffset() {
    return byteOffset;
  }

  @Override
  public String toString() {
    String target;
    if (buffer != null) {
      target = "buffer=" + buffer;
    } else if (pointers != null) {
      target = "pointers=" + Arrays.toString(pointers);
    } else {
      target = "nativePointer=0x" + Long.toHexString(getNativePointer());
    }
    return "Pointer[" + target + ",byteOffset=" + byteOffset + "]";
  }
}
