package jcuhash.benchmarks;

/** A built map of ints, whichever library holds it. */
interface IntMap extends AutoCloseable {
  /** The answer for an absent key, which no pair has as its value. */
  int MISSING = -1;

  /** Creates a map sized for the pairs, and puts them. */
  interface Builder {
    IntMap build(int[] keys, int[] values);
  }

  void get(int[] keys, int[] answers);

  long size();

  @Override
  default void close() {}
}
