package jcuhash.tests;

import static jcuhash.DataType.BOOLEAN;
import static jcuhash.DataType.DOUBLE;
import static jcuhash.DataType.FLOAT;
import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.lang.reflect.Array;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import jcuhash.Column;
import jcuhash.DataType;
import org.junit.jupiter.params.provider.Arguments;

/** Batches of any type, so that one test serves all types. */
final class Numbers {
  private Numbers() {}

  static Stream<DataType<?>> keyTypes() {
    return Stream.of(INT, LONG);
  }

  static Stream<DataType<?>> allTypes() {
    return Stream.of(INT, LONG, FLOAT, DOUBLE, BOOLEAN);
  }

  static Stream<Arguments> pairTypes() {
    return keyTypes()
        .flatMap(key -> Stream.of(INT, LONG, FLOAT, DOUBLE).map(value -> Arguments.of(key, value)));
  }

  static long[] range(long from, long to) {
    return LongStream.range(from, to).toArray();
  }

  /**
   * Draws from {@code distinct} keys that use all bits, with the edges of both widths among them.
   */
  static long[] keys(Random random, int rows, int distinct) {
    long[] edges = {-1, 0, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, 0xFFFFFFFFL};
    return random
        .ints(rows, 0, distinct)
        .mapToLong(n -> n < edges.length ? edges[n] : n * 0x9E3779B97F4A7C15L)
        .toArray();
  }

  /** Small integers, whose sums are exact in every type. */
  static long[] values(Random random, int rows) {
    return random.longs(rows, -100, 100).toArray();
  }

  /** The number as a cast to the type gives it; a flag is its lowest bit. */
  static Object box(DataType<?> type, long number) {
    if (type == INT) {
      return (int) number;
    } else if (type == LONG) {
      return number;
    } else if (type == FLOAT) {
      return (float) number;
    } else if (type == DOUBLE) {
      return (double) number;
    }
    return (number & 1) != 0;
  }

  @SuppressWarnings("unchecked")
  static <A> A array(DataType<A> type, long... numbers) {
    Class<?> element =
        Map.of(INT, int.class, LONG, long.class, FLOAT, float.class, DOUBLE, double.class)
            .get(type);
    Object array = Array.newInstance(type == BOOLEAN ? boolean.class : element, numbers.length);
    for (int row = 0; row < numbers.length; row++) {
      Array.set(array, row, box(type, numbers[row]));
    }
    return (A) array;
  }

  /** The elements of an array or a column. */
  static List<Object> list(Object batch) {
    Object array = batch instanceof Column<?> column ? column.toArray() : batch;
    return IntStream.range(0, Array.getLength(array)).mapToObj(i -> Array.get(array, i)).toList();
  }

  /** Compares lists, arrays or columns, and names only the first difference. */
  static void assertElements(Object expected, Object actual) {
    List<?> wanted = expected instanceof List<?> elements ? elements : list(expected);
    assertArrayEquals(wanted.toArray(), list(actual).toArray());
  }
}
