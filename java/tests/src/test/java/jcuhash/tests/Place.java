package jcuhash.tests;

import static jcuhash.tests.Numbers.array;
import static jcuhash.tests.Numbers.range;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.lang.reflect.Array;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.List;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;

/** Everywhere that a column can lie without another library. */
enum Place {
  ARRAY,
  ARRAY_SLICE,
  HEAP_BUFFER,
  /** A view of a heap {@code ByteBuffer}, at an odd byte. */
  HEAP_BYTES,
  DIRECT_BUFFER,
  CPU,
  DEVICE,
  DEVICE_SLICE,
  READ_ONLY_HEAP_BUFFER,
  READ_ONLY_DIRECT_BUFFER;

  /** Elements that lie before the column's own, where a place has any. */
  private static final int LEAD = 3;

  static List<Place> writable() {
    return List.of(values()).subList(0, READ_ONLY_HEAP_BUFFER.ordinal());
  }

  /** A column of the numbers, which lives as long as the scope. */
  <A> Column<A> column(Scope scope, DataType<A> type, long... numbers) {
    long[] padded = new long[LEAD + numbers.length + 1];
    System.arraycopy(numbers, 0, padded, LEAD, numbers.length);
    return switch (this) {
      case ARRAY -> view(type, array(type, numbers));
      case ARRAY_SLICE -> ARRAY.column(scope, type, padded).slice(LEAD, numbers.length);
      case CPU -> scope.own(ARRAY.column(scope, type, numbers).copyTo(Device.cpu()));
      case DEVICE -> scope.own(ARRAY.column(scope, type, numbers).copyTo(scope.device));
      case DEVICE_SLICE -> DEVICE.column(scope, type, padded).slice(LEAD, numbers.length);
      default ->
          view(type, buffer(array(type, padded)).position(LEAD).limit(LEAD + numbers.length));
    };
  }

  /** A column for answers, filled with what is seldom one. */
  <A> Column<A> output(Scope scope, DataType<A> type, int length) {
    return column(scope, type, range(-999_999, -999_999 + length));
  }

  private Buffer buffer(Object array) {
    int room = Long.BYTES * Array.getLength(array);
    boolean direct = this == DIRECT_BUFFER || this == READ_ONLY_DIRECT_BUFFER;
    boolean readOnly = !writable().contains(this);
    boolean ofBytes = direct || this == HEAP_BYTES;
    ByteBuffer bytes =
        direct
            ? ByteBuffer.allocateDirect(room)
            : ByteBuffer.allocate(room + 1).position(1).slice();
    bytes.order(ByteOrder.nativeOrder());
    if (array instanceof int[] ints) {
      IntBuffer buffer = ofBytes ? bytes.asIntBuffer().put(ints) : IntBuffer.wrap(ints);
      return readOnly ? buffer.asReadOnlyBuffer() : buffer;
    } else if (array instanceof long[] longs) {
      LongBuffer buffer = ofBytes ? bytes.asLongBuffer().put(longs) : LongBuffer.wrap(longs);
      return readOnly ? buffer.asReadOnlyBuffer() : buffer;
    } else if (array instanceof float[] floats) {
      FloatBuffer buffer = ofBytes ? bytes.asFloatBuffer().put(floats) : FloatBuffer.wrap(floats);
      return readOnly ? buffer.asReadOnlyBuffer() : buffer;
    } else if (array instanceof double[] doubles) {
      DoubleBuffer buffer =
          ofBytes ? bytes.asDoubleBuffer().put(doubles) : DoubleBuffer.wrap(doubles);
      return readOnly ? buffer.asReadOnlyBuffer() : buffer;
    }
    for (boolean flag : (boolean[]) array) {
      bytes.put((byte) (flag ? 1 : 0));
    }
    return readOnly ? bytes.asReadOnlyBuffer() : bytes;
  }

  /** Calls the overload of {@code Column.of} for an array or a buffer. */
  @SuppressWarnings("unchecked")
  private static <A> Column<A> view(DataType<A> type, Object memory) {
    Class<?> parameter = memory.getClass();
    while (!Modifier.isPublic(parameter.getModifiers()) || parameter.getName().contains("Mapped")) {
      parameter = parameter.getSuperclass();
    }
    try {
      Column<A> column = (Column<A>) Column.class.getMethod("of", parameter).invoke(null, memory);
      assertSame(type, column.type());
      return column;
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }
}
