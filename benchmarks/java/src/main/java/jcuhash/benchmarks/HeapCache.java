package jcuhash.benchmarks;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import it.unimi.dsi.fastutil.longs.Long2IntLinkedOpenHashMap;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Options;

/**
 * A full cache of rows of floats on one CPU thread, from and to Java arrays, beside fastutil and
 * Caffeine.
 */
final class HeapCache {
  private static final int FLOATS = 64;
  private static final int MOST_BATCH_ROWS = 8192;

  /** It evicts the keys that were used longest ago. */
  private interface Rows extends AutoCloseable {
    void put(long[] keys, float[] rows);

    /** An absent key gets -1 throughout. */
    void get(long[] keys, float[] out);

    @Override
    default void close() {}
  }

  private final int size;
  private final long[] keys;
  private final float[] rows;
  private final Consumer<Measurement> report;

  private HeapCache(int size, Consumer<Measurement> report) {
    keys = new long[Math.min(MOST_BATCH_ROWS, size / 16)];
    rows = new float[keys.length * FLOATS];
    this.size = size / keys.length * keys.length;
    this.report = report;
  }

  static void measure(Workload workload, Consumer<Measurement> report) {
    var cache = new HeapCache(workload.keys(), report);
    cache.timeAll("fastutil", new Fastutil(cache.size));
    cache.timeAll("Caffeine", new OnCaffeine(cache.size));
    cache.timeAll(Measurement.OURS + ", one thread", new Ours(cache.size));
  }

  /**
   * Each operation takes as many keys as the cache holds. The first fill also has the JIT compile
   * the calls.
   */
  private void timeAll(String contender, Rows cache) {
    var random = new SplittableRandom(1);
    try (cache) {
      time(contender, "fill", cache, true, row -> row);
      report.accept(time(contender, "get", cache, false, row -> random.nextInt(size)));
      report.accept(time(contender, "put", cache, true, row -> random.nextInt(size)));
      report.accept(time(contender, "put, evicting", cache, true, row -> size + row));
    }
  }

  private Measurement time(
      String contender, String operation, Rows cache, boolean isWrite, IntToLongFunction numberAt) {
    long nanos = 0;
    long wrong = 0;
    for (int first = 0; first < size; first += keys.length) {
      for (int row = 0; row < keys.length; row++) {
        keys[row] = CachedRows.key(numberAt.applyAsLong(first + row));
        Arrays.fill(rows, row * FLOATS, (row + 1) * FLOATS, isWrite ? (char) keys[row] : -2);
      }
      long start = System.nanoTime();
      if (isWrite) {
        cache.put(keys, rows);
      } else {
        cache.get(keys, rows);
      }
      nanos += System.nanoTime() - start;
      wrong +=
          IntStream.range(0, keys.length)
              .filter(row -> rows[row * FLOATS + row % FLOATS] != (char) keys[row])
              .count();
    }
    int calls = size / keys.length;
    return new Measurement(
            contender, operation, keys.length, new Timing(nanos / 1e6 / calls, calls))
        .wrong(wrong);
  }

  private record Ours(BulkMap<long[], float[]> map) implements Rows {
    Ours(int size) {
      this(
          BulkMap.create(
              Device.cpu(1),
              DataType.LONG,
              DataType.vector(DataType.FLOAT, FLOATS),
              Options.defaults().maximumSize(size)));
    }

    @Override
    public void put(long[] keys, float[] rows) {
      map.put(keys, rows);
    }

    @Override
    public void get(long[] keys, float[] out) {
      map.get(Column.of(keys), -1, Column.of(out).asVectors(FLOATS));
    }

    @Override
    public void close() {
      map.close();
    }
  }

  /** A linked map gives each key's place in one array. */
  private record Fastutil(Long2IntLinkedOpenHashMap places, float[] stored) implements Rows {
    Fastutil(int size) {
      this(new Long2IntLinkedOpenHashMap(size), new float[size * FLOATS]);
      places.defaultReturnValue(-1);
    }

    @Override
    public void put(long[] keys, float[] rows) {
      for (int row = 0; row < keys.length; row++) {
        int place = places.getAndMoveToLast(keys[row]);
        if (place < 0) {
          place = places.size() < stored.length / FLOATS ? places.size() : places.removeFirstInt();
          places.put(keys[row], place);
        }
        System.arraycopy(rows, row * FLOATS, stored, place * FLOATS, FLOATS);
      }
    }

    @Override
    public void get(long[] keys, float[] out) {
      for (int row = 0; row < keys.length; row++) {
        int place = places.getAndMoveToLast(keys[row]);
        if (place < 0) {
          Arrays.fill(out, row * FLOATS, (row + 1) * FLOATS, -1);
        } else {
          System.arraycopy(stored, place * FLOATS, out, row * FLOATS, FLOATS);
        }
      }
    }
  }

  /**
   * Its upkeep runs on the caller's thread. It evicts by frequency too, and so may refuse a new
   * key.
   */
  private record OnCaffeine(Cache<Long, float[]> cache) implements Rows {
    OnCaffeine(int size) {
      this(
          Caffeine.newBuilder()
              .initialCapacity(size)
              .maximumSize(size)
              .executor(Runnable::run)
              .<Long, float[]>build());
    }

    @Override
    public void put(long[] keys, float[] rows) {
      for (int row = 0; row < keys.length; row++) {
        cache.put(keys[row], Arrays.copyOfRange(rows, row * FLOATS, (row + 1) * FLOATS));
      }
    }

    @Override
    public void get(long[] keys, float[] out) {
      for (int row = 0; row < keys.length; row++) {
        float[] found = cache.getIfPresent(keys[row]);
        if (found == null) {
          Arrays.fill(out, row * FLOATS, (row + 1) * FLOATS, -1);
        } else {
          System.arraycopy(found, 0, out, row * FLOATS, FLOATS);
        }
      }
    }
  }
}
