package jcuhash.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The codes of keys, and their ranges. */
class KeyOrderTest {
  @Test
  void aCodeGivesItsKeyBack() {
    LongStream.concat(
            LongStream.of(0, 1, -1, Long.MIN_VALUE, Long.MAX_VALUE), new Random(1).longs(100_000))
        .forEach(key -> assertEquals(key, KeyOrder.keyOf(KeyOrder.codeOf(key))));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 200, 65_537, Integer.MAX_VALUE})
  void rangesAscendWithTheCodes(int ranges) {
    assertEquals(0, KeyOrder.rangeOf(Long.MIN_VALUE, ranges));
    assertEquals(ranges - 1, KeyOrder.rangeOf(Long.MAX_VALUE, ranges));
    int[] found =
        LongStream.concat(
                LongStream.of(Long.MIN_VALUE, -1, 0, Long.MAX_VALUE), new Random(2).longs(10_000))
            .sorted()
            .mapToInt(code -> KeyOrder.rangeOf(code, ranges))
            .toArray();
    assertArrayEquals(Arrays.stream(found).sorted().toArray(), found);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, -1, 2, 200, 1_000_003, 1L << 16, 1L << 32, (1L << 32) + 1, 1L << 44})
  void rangesGetEvenSharesOfStridedKeys(long stride) {
    int share = 2_500;
    int[] counts = new int[200];
    for (long step = 0; step < share * counts.length; step++) {
      counts[KeyOrder.rangeOf(KeyOrder.codeOf(step * stride), counts.length)]++;
    }
    for (int count : counts) {
      // Five standard deviations of a random spread.
      assertEquals(share, count, 5 * Math.sqrt(share));
    }
  }
}
