package jcuhash.internal;

import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * Access to the private fields of {@code jcuda.Pointer} and {@code jcuda.NativePointerObject},
 * which are the same in JCuda and in jcuhash-runtime. This module depends on neither, so the
 * objects are untyped. A getter has the name of its field.
 */
public final class PointerNatives {
  private PointerNatives() {}

  public static native long nativePointer(Object object);

  public static native void setNativePointer(Object object, long value);

  public static native long byteOffset(Object pointer);

  public static native @Nullable Buffer buffer(Object pointer);

  /** Null or a {@code NativePointerObject[]}. */
  public static native @Nullable Object pointers(Object pointer);

  /** Points a pointer at native memory, with no offset. {@code buffer} shows it if it is pinned. */
  public static native void assign(Object pointer, long address, @Nullable Buffer buffer);

  /** The address to which the offset is added; 0 for a null pointer or one into the Java heap. */
  public static long base(Object pointer) {
    long address = nativePointer(pointer);
    if (address != 0) {
      return address;
    }
    // A direct buffer may be a view of pinned memory.
    Buffer buffer = buffer(pointer);
    return buffer != null && buffer.isDirect() ? directAddress(buffer) : 0;
  }

  private static native long directAddress(Buffer buffer);
}
