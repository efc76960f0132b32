package jcuhash.benchmarks;

import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Options;

/** A built map of ints, whichever library holds it. */
interface IntMap extends AutoCloseable {
  /** The answer for an absent key, which no pair has as its value. */
  int MISSING = -1;

  /** Fills the answers beforehand, so that a call that writes nothing cannot pass. */
  int UNANSWERED = -2;

  void get(int[] keys, int[] answers);

  long size();

  @Override
  default void close() {}

  /** Creates a map sized for the pairs, and puts them. */
  interface Builder {
    IntMap build(int[] keys, int[] values);
  }

  record Ours(BulkMap<int[], int[]> map) implements IntMap {
    static Ours build(Device device, int[] keys, int[] values) {
      Options options = Options.defaults().expectedSize(keys.length);
      var map = BulkMap.create(device, DataType.INT, DataType.INT, options);
      map.put(keys, values);
      return new Ours(map);
    }

    static Builder on(Device device) {
      return (keys, values) -> build(device, keys, values);
    }

    @Override
    public void get(int[] keys, int[] answers) {
      map.get(Column.of(keys), MISSING, Column.of(answers));
    }

    @Override
    public long size() {
      return map.size();
    }

    @Override
    public void close() {
      map.close();
    }
  }

  /** One map of fastutil's, whose lookups are split among {@code readers} threads. */
  record Fastutil(Int2IntOpenHashMap map, int readers) implements IntMap {
    static Fastutil build(int[] keys, int[] values) {
      var map = new Int2IntOpenHashMap(keys.length);
      map.defaultReturnValue(MISSING);
      for (int row = 0; row < keys.length; row++) {
        map.put(keys[row], values[row]);
      }
      return new Fastutil(map, 1);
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

  /** Maps of fastutil's, each built by one thread from its share of the keys. */
  record Sharded(List<Int2IntOpenHashMap> shards) implements IntMap {
    static Builder on(int threads) {
      return (keys, values) ->
          new Sharded(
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
}
