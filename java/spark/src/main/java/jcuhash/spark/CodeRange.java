package jcuhash.spark;

import java.io.Serializable;
import java.util.List;

/**
 * The keys whose {@linkplain KeyedInput#toCode() codes} have their <i>places</i> from {@code start}
 * up to {@code end}. A place is the upper half of a code, counted from 0, so ranges ascend as codes
 * do. A shuffle's <i>buckets</i> are equal ranges.
 */
@SuppressWarnings("serial")
record CodeRange(long start, long end) implements Serializable {
  static long placeOf(long code) {
    return (code >> Integer.SIZE) - Integer.MIN_VALUE;
  }

  static int bucketOf(long place, int buckets) {
    return (int) (place * buckets >> Integer.SIZE);
  }

  /** The buckets from {@code first} up to {@code end}, out of so many. */
  static CodeRange ofBuckets(int first, int end, int buckets) {
    return new CodeRange(startOf(first, buckets), startOf(end, buckets));
  }

  private static long startOf(int bucket, int buckets) {
    return (((long) bucket << Integer.SIZE) + buckets - 1) / buckets;
  }

  boolean contains(long code) {
    return start <= placeOf(code) && placeOf(code) < end;
  }

  boolean hasHalves() {
    return end - start > 1;
  }

  List<CodeRange> halves() {
    long middle = (start + end) / 2;
    return List.of(new CodeRange(start, middle), new CodeRange(middle, end));
  }
}
