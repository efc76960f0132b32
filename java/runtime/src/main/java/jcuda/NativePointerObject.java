package jcuda;

import org.jspecify.annotations.Nullable;

/** An object that stands for a native address or handle. */
@SuppressWarnings("exports") // Programs need not have JSpecify.
public abstract class NativePointerObject {
  /** The native library reads and writes this by name, as it does in JCuda. */
  private long nativePointer;

  /** Creates an object whose value is null. */
  protected NativePointerObject() {}

  /**
   * Creates an object with a value.
   *
   * @param nativePointer the address or handle
   */
  protected NativePointerObject(long nativePointer) {
    this.nativePointer = nativePointer;
  }

  /**
   * Creates an object with the value of another.
   *
   * @param other the other
   */
  protected NativePointerObject(NativePointerObject other) {
    this(other.nativePointer);
  }

  /** {@return the address or handle} */
  protected long getNativePointer() {
    return nativePointer;
  }

  /** Compares the class and the native value. As in JCuda, a pointer's offset does not count. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other != null
        && getClass() == other.getClass()
        && nativePointer == ((NativePointerObject) other).nativePointer;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(nativePointer);
  }

  @Override
  public String toString() {
    return getClass().getSimpleName() + "[nativePointer=0x" + Long.toHexString(nativePointer) + "]";
  }
}
