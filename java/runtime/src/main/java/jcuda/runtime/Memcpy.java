package jcuda.runtime;

import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDefault;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDeviceToDevice;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyHostToDevice;
import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyHostToHost;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import jcuda.NativePointerObject;
import jcuda.Pointer;
import jcuhash.internal.Buffers;
import jcuhash.internal.PointerNatives;
import jcuhash.internal.RuntimeNatives;
import jcuhash.internal.StatusException;
import org.jspecify.annotations.Nullable;

/**
 * {@code cudaMemcpy}: checks the sides that are Java memory. The native library checks the rest.
 */
final class Memcpy {
  /** One side of a copy: an array or a direct buffer, or else native memory at a base. */
  private record Side(@Nullable Object memory, long base, long offset) {}

  private Memcpy() {}

  static void copy(Pointer dst, Pointer src, long count, int kind) {
    if (kind < cudaMemcpyHostToHost || kind > cudaMemcpyDefault) {
      throw new StatusException(
          cudaError.cudaErrorInvalidMemcpyDirection, kind + " is no cudaMemcpyKind");
    }
    if (count < 0) {
      throw invalid("count is negative: " + count);
    }
    if (count == 0) {
      return;
    }
    boolean onDevice = kind == cudaMemcpyDeviceToDevice;
    Side target = side("dst", dst, count, onDevice || kind == cudaMemcpyHostToDevice);
    Side source = side("src", src, count, onDevice || kind == cudaMemcpyDeviceToHost);
    if (target.memory instanceof Buffer buffer && buffer.isReadOnly()) {
      throw invalid("dst is a read-only buffer");
    }
    RuntimeNatives.copy(
        target.memory,
        target.base,
        target.offset,
        source.memory,
        source.base,
        source.offset,
        count);
    if (PointerNatives.pointers(dst) instanceof NativePointerObject[] pointers
        && target.memory instanceof long[] addresses) {
      storeAddresses(addresses, pointers);
    }
  }

  private static Side side(String name, Pointer pointer, long count, boolean onDevice) {
    long address = PointerNatives.nativePointer(pointer);
    long offset = PointerNatives.byteOffset(pointer);
    Buffer buffer = address == 0 ? javaMemory(name, pointer) : null;
    if (buffer == null) {
      return new Side(null, address, offset);
    }
    if (onDevice) {
      throw invalid(name + " points to Java memory, but the direction puts it on the device");
    }
    // A pointer to a heap buffer points to its whole array, even if the buffer is a slice.
    long elements = buffer.isDirect() ? buffer.capacity() : Array.getLength(buffer.array());
    long size = elements * Buffers.elementBytes(buffer);
    if (offset < 0 || count > size - offset) {
      throw invalid(
          "%s is too short: %s bytes at offset %s do not fit in its %s"
              .formatted(name, count, offset, size));
    }
    return new Side(buffer.isDirect() ? buffer : buffer.array(), 0, offset);
  }

  private static @Nullable Buffer javaMemory(String name, Pointer pointer) {
    if (PointerNatives.pointers(pointer) instanceof NativePointerObject[] pointers) {
      return LongBuffer.wrap(Arrays.stream(pointers).mapToLong(p -> address(name, p)).toArray());
    }
    return PointerNatives.buffer(pointer);
  }

  private static long address(String name, NativePointerObject object) {
    if (object == null) {
      throw invalid(name + " points to an array of pointers with a null element");
    }
    long address = PointerNatives.nativePointer(object);
    if (!(object instanceof Pointer)) {
      return address;
    }
    if (address == 0
        && (PointerNatives.buffer(object) != null || PointerNatives.pointers(object) != null)) {
      throw invalid(name + " points to a pointer to Java memory, which has no lasting address");
    }
    return address + PointerNatives.byteOffset(object);
  }

  private static void storeAddresses(long[] addresses, NativePointerObject[] pointers) {
    for (int i = 0; i < pointers.length; i++) {
      if (!(pointers[i] instanceof Pointer)) {
        PointerNatives.setNativePointer(pointers[i], addresses[i]);
      } else if (address("dst", pointers[i]) != addresses[i]) {
        PointerNatives.assign(pointers[i], addresses[i], null);
      }
    }
  }

  private static StatusException invalid(String cause) {
    return new StatusException(cudaError.cudaErrorInvalidValue, cause);
  }
}
