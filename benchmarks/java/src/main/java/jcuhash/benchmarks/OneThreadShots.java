package jcuhash.benchmarks;

import jcuhash.Device;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.BenchmarkParams;

/** What JMH times for {@link OneThread}. A wrong answer fails the run. */
@State(Scope.Benchmark)
public class OneThreadShots {
  static final String OURS = "BulkMap";
  static final String PEER = "fastutil";

  private static final int WARM_UP_KEYS = 100_000;
  private static final int WARM_UP_ROUNDS = 10;

  @Param({OURS, PEER})
  String library;

  @Param("30000000")
  int keys;

  private IntMap.Builder builder;
  private Pairs pairs;
  private IntMap map;

  /** Null while builds are timed. */
  private Lookup lookup;

  /** JMH creates the state. */
  public OneThreadShots() {}

  /** Warms up on few keys, since a full-sized call takes up to seconds. */
  @Setup(Level.Trial)
  public void prepare(BenchmarkParams run) {
    builder = library.equals(OURS) ? BulkIntMap.on(Device.cpu(1)) : FastutilMap::build;
    Pairs few = Pairs.of(new Workload(WARM_UP_KEYS));
    for (int round = 0; round < WARM_UP_ROUNDS; round++) {
      try (IntMap small = few.build(builder)) {
        requireNone(few.countWrong(small));
      }
    }
    var workload = new Workload(keys);
    pairs = Pairs.of(workload);
    if (run.getBenchmark().endsWith(".get")) {
      lookup = Lookup.ofEveryKey(workload);
      build();
    }
  }

  @Benchmark
  public void build() {
    map = pairs.build(builder);
  }

  @Benchmark
  public void get() {
    lookup.askOf(map);
  }

  @TearDown(Level.Iteration)
  public void check() {
    if (lookup == null) {
      requireNone(pairs.countWrong(map));
      release();
    } else {
      requireNone(lookup.countWrong());
      lookup.forgetAnswers();
    }
  }

  @TearDown(Level.Trial)
  public void release() {
    if (map != null) {
      map.close();
      map = null;
    }
  }

  private void requireNone(long wrongAnswers) {
    if (wrongAnswers != 0) {
      throw new IllegalStateException(library + " gave " + wrongAnswers + " wrong answers");
    }
  }
}
