package jcuhash;

import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * How a new table is sized and hashed. It is immutable: each call returns a changed copy, or throws
 * {@link IllegalArgumentException} for a value out of range.
 */
public final class Options {
  /** {@code 1.02f} is a little less than {@code 1.02}, so both literals pass. */
  private static final double MIN_SPACE_USAGE = 1.02f;

  /** Leaves the space usage or the number of hash functions to the library. */
  private static final int UNSET = 0;

  private static final Options DEFAULTS = new Options(0, false, null, UNSET, UNSET);

  final long expectedSize;
  final boolean fixedCapacity;
  final @Nullable Long seed;
  final double spaceUsage;
  final int hashFunctions;

  private Options(
      long expectedSize,
      boolean fixedCapacity,
      @Nullable Long seed,
      double spaceUsage,
      int hashFunctions) {
    this.expectedSize = expectedSize;
    this.fixedCapacity = fixedCapacity;
    this.seed = seed;
    this.spaceUsage = spaceUsage;
    this.hashFunctions = hashFunctions;
  }

  /** {@return the options of a table that starts with room for 128 keys, and grows} */
  public static Options defaults() {
    return DEFAULTS;
  }

  /**
   * {@return a copy whose tables have a capacity of exactly {@code max(keys, 128)}}
   *
   * @param keys how many must fit without growing
   */
  public Options expectedSize(long keys) {
    if (keys < 0) {
      throw new IllegalArgumentException("the expected size is negative: " + keys);
    }
    return new Options(keys, fixedCapacity, seed, spaceUsage, hashFunctions);
  }

  /**
   * {@return a copy whose tables do not grow} New keys are admitted in order of first appearance
   * until the table is full, and only {@code rehash} changes its capacity.
   */
  public Options fixedCapacity() {
    return new Options(expectedSize, true, seed, spaceUsage, hashFunctions);
  }

  /**
   * {@return a copy whose tables hash with this seed, and not a random one}
   *
   * @param seed any number
   */
  public Options seed(long seed) {
    return new Options(expectedSize, fixedCapacity, seed, spaceUsage, hashFunctions);
  }

  /**
   * {@return a copy with another balance between memory and speed}
   *
   * @param slotsPerKey slots for each key of the capacity: 1.02 or more, and 1.25 by default
   */
  public Options spaceUsage(double slotsPerKey) {
    if (!Double.isFinite(slotsPerKey) || slotsPerKey < MIN_SPACE_USAGE) {
      throw new IllegalArgumentException(
          "the space usage is " + slotsPerKey + ", but must be a finite number of at least 1.02");
    }
    return new Options(expectedSize, fixedCapacity, seed, slotsPerKey, hashFunctions);
  }

  /**
   * {@return a copy with another number of candidate buckets for each key}
   *
   * @param twoToFive the most buckets that a lookup reads before the stash
   */
  public Options hashFunctions(int twoToFive) {
    if (twoToFive < 2 || twoToFive > 5) {
      throw new IllegalArgumentException(
          twoToFive + " hash functions were asked for, but 2 to 5 are possible");
    }
    return new Options(expectedSize, fixedCapacity, seed, spaceUsage, twoToFive);
  }

  @Override
  @SuppressWarnings("exports") // Callers need no JSpecify.
  public boolean equals(@Nullable Object other) {
    return other instanceof Options options
        && expectedSize == options.expectedSize
        && fixedCapacity == options.fixedCapacity
        && Objects.equals(seed, options.seed)
        && spaceUsage == options.spaceUsage
        && hashFunctions == options.hashFunctions;
  }

  @Override
  public int hashCode() {
    return Objects.hash(expectedSize, fixedCapacity, seed, spaceUsage, hashFunctions);
  }

  /** {@return the options that are set} */
  @Override
  public String toString() {
    StringJoiner set = new StringJoiner(", ", "Options[", "]");
    if (expectedSize != 0) {
      set.add("expectedSize=" + expectedSize);
    }
    if (fixedCapacity) {
      set.add("fixedCapacity");
    }
    if (seed != null) {
      set.add("seed=" + seed);
    }
    if (spaceUsage != UNSET) {
      set.add("spaceUsage=" + spaceUsage);
    }
    if (hashFunctions != UNSET) {
      set.add("hashFunctions=" + hashFunctions);
    }
    return set.toString();
  }
}
