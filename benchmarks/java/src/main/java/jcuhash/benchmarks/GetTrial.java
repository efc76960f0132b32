package jcuhash.benchmarks;

/** Looks up other keys with each call, so that a short batch does not run from the cache. */
final class GetTrial extends Trial {
  /** Deals out a long batch in order, and starts over when too little is left. */
  static final class Supply {
    private final Lookup all;
    private int next;

    Supply(Lookup all) {
      this.all = all;
    }

    void refill(Lookup batch) {
      int first = batch.rows() <= all.rows() - next ? next : 0;
      batch.refill(all, first);
      next = first + batch.rows();
    }
  }

  private final IntMap map;
  private final Supply supply;
  private final Lookup batch;

  GetTrial(IntMap map, Supply supply, int rows) {
    this.map = map;
    this.supply = supply;
    batch = new Lookup(new int[rows], new int[rows]);
  }

  @Override
  void prepare() {
    supply.refill(batch);
  }

  @Override
  void call() {
    batch.askOf(map);
  }

  @Override
  long check() {
    return batch.countWrong();
  }
}
