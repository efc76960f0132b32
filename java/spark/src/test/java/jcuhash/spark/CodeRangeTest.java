package jcuhash.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The buckets of a shuffle, as ranges of codes. */
class CodeRangeTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 200, 65_537, Integer.MAX_VALUE})
  void aCodeLiesInItsBucketAndInOneHalfOfThat(int buckets) {
    LongStream codes =
        LongStream.concat(
            LongStream.of(Long.MIN_VALUE, -1, 0, Long.MAX_VALUE), new Random(2).longs(10_000));
    for (long code : codes.toArray()) {
      int bucket = CodeRange.bucketOf(CodeRange.placeOf(code), buckets);
      CodeRange range = CodeRange.ofBuckets(bucket, bucket + 1, buckets);
      assertEquals(bucket, CodeRange.bucketOf(range.start(), buckets));
      assertEquals(bucket, CodeRange.bucketOf(range.end() - 1, buckets));
      assertEquals(bucket + 1, CodeRange.bucketOf(range.end(), buckets));
      assertEquals(1, range.halves().stream().filter(half -> half.contains(code)).count());
    }
  }
}
