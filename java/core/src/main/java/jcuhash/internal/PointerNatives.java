package jcuhash.internal;

import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * Access to the private fields of {@code jcuda.Pointer} and {@code jcuda.NativePointerObject},
 * which are the same in JCuda and in jcuhash-runtime. This module depends on neither, so the
 * objects are untyped.
 */
public final class PointerNatives {
  private PointerNatives() {}

  /**
   * {@return the field {@code nativePointer}}
   *
   * @param object a {@code NativePointerObject}
   */
  public static native long nativePointer(Object object);

  /**
   * Sets the field {@code nativePointer}.
   *
   * @param object a {@code NativePointerObject}
   * @param value an address or a handle
   */
  public static native void setNativePointer(Object object, long value);

  /**
   * {@return the field {@code byteOffset}}
   *
   * @param pointer a {@code Pointer}
   */
  public static native long byteOffset(Object pointer);

  /**
   * {@return the field {@code buffer}}
   *
   * @param pointer a {@code Pointer}
   */
  public static native @Nullable Buffer buffer(Object pointer);

  /**
   * {@return the field {@code pointers}, which is null or a {@code NativePointerObject[]}}
   *
   * @param pointer a {@code Pointer}
   */
  public static native @Nullable Object pointers(Object pointer);

  /**
   * Makes a pointer point to native memory, with no offset.
   *
   * @param pointer a {@code Pointer}
   * @param address the memory's address
   * @param buffer a view of the same memory, if it is pinned
   */
  public static native void assign(Object pointer, long address, @Nullable Buffer buffer);

  /**
   * {@return the address to which the pointer's offset is added; 0 for a null pointer and for one
   * into the Java heap}
   *
   * @param pointer a {@code Pointer}
   */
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
