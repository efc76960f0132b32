package jcuhash;

import java.util.Arrays;

/** A snapshot of where in a table its keys lie. The values are diagnostics and promise nothing. */
public final class Statistics {
  private final int buildAttempts;
  private final long stashSize;
  private final long[] probeHistogram;

  Statistics(int buildAttempts, long stashSize, long[] probeHistogram) {
    this.buildAttempts = buildAttempts;
    this.stashSize = stashSize;
    this.probeHistogram = probeHistogram;
  }

  /** {@return one more than the restarts with new hash constants} */
  public int buildAttempts() {
    return buildAttempts;
  }

  /** {@return how many keys found no slot in their candidate buckets} */
  public long stashSize() {
    return stashSize;
  }

  /**
   * {@return how many keys lie in the first bucket that a lookup reads, the second and so on, and
   * last in the stash}
   */
  public long[] probeHistogram() {
    return probeHistogram.clone();
  }

  @Override
  public String toString() {
    return "Statistics[buildAttempts=%d, stashSize=%d, probeHistogram=%s]"
        .formatted(buildAttempts, stashSize, Arrays.toString(probeHistogram));
  }
}
