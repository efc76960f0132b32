package jcuhash.benchmarks;

import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Maps of fastutil's, each built by one thread from its share of the keys. */
record ShardedFastutilMap(List<Int2IntOpenHashMap> shards) implements IntMap {
  static Builder on(int threads) {
    return (keys, values) ->
        new ShardedFastutilMap(
            IntStream.range(0, threads)
                .parallel()
                .mapToObj(shard -> buildShard(keys, values, shard, threads))
                .toList());
  }

  @Override
  public void get(int[] keys, int[] answers) {
    Arrays.setAll(answers, row -> shards.get(shardOf(keys[row], shards.size())).get(keys[row]));
  }

  @Override
  public long size() {
    return shards.stream().mapToLong(Int2IntOpenHashMap::size).sum();
  }

  private static Int2IntOpenHashMap buildShard(int[] keys, int[] values, int shard, int shards) {
    var map = new Int2IntOpenHashMap(keys.length / shards);
    map.defaultReturnValue(MISSING);
    for (int row = 0; row < keys.length; row++) {
      if (shardOf(keys[row], shards) == shard) {
        map.put(keys[row], values[row]);
      }
    }
    return map;
  }

  /** The keys are random, so their high bits spread them evenly. */
  private static int shardOf(int key, int shards) {
    return (int) (Integer.toUnsignedLong(key) * shards >>> 32);
  }
}
