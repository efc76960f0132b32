package jcuhash.internal;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;
import jcuhash.internal.Codes.Place;
import jcuhash.internal.Codes.Type;

/**
 * Where one argument or output of a call lies. The native library reads the fields.
 *
 * @param place the code of a {@code Codes.Place}
 * @param type the elements' {@link TypeCode}, packed
 * @param width how far {@code start} moves for one element
 * @param memory what holds the elements; passing the operand keeps it reachable during a call
 * @param start the first element's address, its byte offset in a primitive array, or its index
 * @param length the number of elements
 */
public record Operand(int place, int type, int width, Object memory, long start, long length) {
  /** The longest array that every JVM can make. */
  public static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;

  private Operand(Place place, TypeCode type, int width, Object memory, long start, long length) {
    this(place.ordinal(), type.packed(), width, memory, start, length);
  }

  /** All of an array. The caller has checked that its elements are of this type. */
  public static Operand ofArray(Object array, TypeCode type) {
    if (array instanceof Void[] nulls) {
      return ofNulls(nulls, nulls.length);
    }
    return array instanceof Object[] objects
        ? new Operand(Place.OBJECTS, type, 1, new ObjectRows(objects, type), 0, objects.length)
        : new Operand(Place.ARRAY, type, elementBytes(array), array, 0, Array.getLength(array));
  }

  /** Decimals of this type, as their unscaled values. */
  public static Operand ofUnscaled(long[] unscaled, TypeCode type) {
    return new Operand(Place.UNSCALED, type, Long.BYTES, unscaled, 0, unscaled.length);
  }

  /** Text or bytes as Arrow holds them. Without rows there need be no offset. */
  public static Operand ofOffsets(TypeCode type, Operand offsets, Operand bytes) {
    return ofParts(Place.OFFSETS, type.packed(), Math.max(offsets.length - 1, 0), offsets, bytes);
  }

  /** A frame of at least one field. */
  public static Operand ofFields(Operand... fields) {
    return ofParts(Place.FRAME, Type.FRAME.ordinal(), fields[0].length, fields);
  }

  /** All of a column on a device. */
  public static Operand ofColumn(Resource column, TypeCode type, long address, long length) {
    return new Operand(Place.COLUMN, type, type.width(), column, address, length);
  }

  /** All of a view of an Arrow vector. */
  public static Operand ofArrow(Resource view, TypeCode type, long length) {
    return new Operand(Place.ARROW, type, 1, view, 0, length);
  }

  /** Rows of the type {@code NULL}. The native library does not look at their {@code memory}. */
  public static Operand ofNulls(Object memory, long length) {
    return new Operand(Place.ALL_NULL, TypeCode.of(Type.NULL), 0, memory, 0, length);
  }

  /** A buffer's elements from its position to its limit. */
  public static Operand ofBuffer(Buffer buffer, TypeCode type) {
    NativeLibrary.load();
    // The duplicate's bounds are consistent whatever another thread does to the buffer's.
    Buffer elements = buffer.duplicate().slice();
    int width = Buffers.elementBytes(elements);
    int length = elements.capacity();
    if (elements.isDirect()) {
      return new Operand(
          Place.DIRECT, type, width, elements, BufferNatives.address(elements), length);
    }
    Object array = elements.hasArray() ? elements.array() : BufferNatives.base(elements);
    long start =
        elements.hasArray()
            ? (long) elements.arrayOffset() * width
            : BufferNatives.address(elements) - BufferNatives.address(wrap(array));
    Place place = array instanceof byte[] ? Place.BYTES : Place.ARRAY;
    return new Operand(place, type, width, array, start, length);
  }

  /** The same rows, but null where the flags say so. */
  public Operand withNulls(Operand flags) {
    return ofParts(Place.NULLS, type, length, this, flags);
  }

  /** The same elements, unless they have added nulls, under another type of their width. */
  public Operand as(TypeCode other) {
    return new Operand(place, other.packed(), width, memory, start, length);
  }

  /** The same numbers as vectors, unless they have added nulls. {@code name} is for the error. */
  public Operand asVectors(TypeCode vectors, String name) {
    int each = vectors.vectorLength();
    if (length % each != 0) {
      throw new IllegalArgumentException(
          "%s has %d numbers, which make no whole vectors of %d".formatted(name, length, each));
    }
    return new Operand(place, vectors.packed(), width * each, memory, start, length / each);
  }

  /** Some of the rows, unless this has fields or added nulls. The caller has checked the bounds. */
  public Operand slice(long from, long count) {
    if (!is(Place.OFFSETS)) {
      return new Operand(place, type, width, memory, start + from * width, count);
    }
    Operand[] parts = (Operand[]) memory;
    Operand offsets = parts[0].slice(from, count == 0 ? 0 : count + 1);
    return ofParts(Place.OFFSETS, type, count, offsets, parts[1]);
  }

  /** Whether the elements lie in a Java array. */
  public boolean isOnHeap() {
    return is(Place.ARRAY) || is(Place.UNSCALED) || is(Place.BYTES) || is(Place.OBJECTS);
  }

  /** Whether {@code start} is the first element's address. */
  public boolean hasAddress() {
    return is(Place.DIRECT) || is(Place.COLUMN);
  }

  /** Whether both share bytes of one Java array. The native library compares addresses itself. */
  public boolean overlapsOnHeap(Operand other) {
    if (other.memory instanceof Operand[] parts) {
      return Arrays.stream(parts).anyMatch(this::overlapsOnHeap);
    }
    return isOnHeap()
        && memory == other.memory
        && Math.max(start, other.start) < Math.min(end(), other.end());
  }

  private static Operand ofParts(Place place, int type, long length, Operand... parts) {
    return new Operand(place.ordinal(), type, 0, parts, 0, length);
  }

  private boolean is(Place other) {
    return place == other.ordinal();
  }

  private long end() {
    return start + length * width;
  }

  /** Of a primitive array. A view of one is made without loading the native library. */
  private static int elementBytes(Object array) {
    return array instanceof boolean[] ? 1 : Buffers.elementBytes(wrap(array));
  }

  private static Buffer wrap(Object array) {
    if (array instanceof byte[] bytes) {
      return ByteBuffer.wrap(bytes);
    }
    if (array instanceof short[] shorts) {
      return ShortBuffer.wrap(shorts);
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
