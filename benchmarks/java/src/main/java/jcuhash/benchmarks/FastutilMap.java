package jcuhash.benchmarks;

import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import java.util.stream.IntStream;

/** One map of fastutil's, whose lookups are split among {@code readers} threads. */
record FastutilMap(Int2IntOpenHashMap map, int readers) implements IntMap {
  static FastutilMap build(int[] keys, int[] values) {
    var map = new Int2IntOpenHashMap(keys.length);
    map.defaultReturnValue(MISSING);
    for (int row = 0; row < keys.length; row++) {
      map.put(keys[row], values[row]);
    }
    return new FastutilMap(map, 1);
  }

  @Override
  public void get(int[] keys, int[] answers) {
    if (readers == 1) {
      getPart(keys, answers, 0);
    } else {
      IntStream.range(0, readers).parallel().forEach(part -> getPart(keys, answers, part));
    }
  }

  @Override
  public long size() {
    return map.size();
  }

  private void getPart(int[] keys, int[] answers, long part) {
    int end = (int) (keys.length * (part + 1) / readers);
    for (int row = (int) (keys.length * part / readers); row < end; row++) {
      answers[row] = map.get(keys[row]);
    }
  }
}
