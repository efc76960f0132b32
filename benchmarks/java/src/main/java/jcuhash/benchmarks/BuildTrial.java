package jcuhash.benchmarks;

/** Builds a new map with each call. */
final class BuildTrial extends Trial {
  private final IntMap.Builder builder;
  private final Pairs pairs;
  private IntMap built;

  BuildTrial(IntMap.Builder builder, int keys) {
    this.builder = builder;
    pairs = Pairs.of(new Workload(keys));
  }

  @Override
  void call() {
    built = pairs.build(builder);
  }

  @Override
  long check() {
    try (IntMap map = built) {
      return pairs.countWrong(map);
    }
  }
}
