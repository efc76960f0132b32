package jcuhash;

import java.io.Serial;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * How a new table is sized and hashed, and when its keys leave. It is immutable: each call returns
 * a changed copy, or throws {@link IllegalArgumentException} for a value out of range.
 *
 * @serial exclude
 */
public final class Options implements Serializable {
  @Serial private static final long serialVersionUID = 1;

  /** {@code 1.02f} is a little less than {@code 1.02}, so both literals pass. */
  private static final double MIN_SPACE_USAGE = 1.02f;

  /** Leaves the space usage or the number of hash functions to the library. */
  private static final int UNSET = 0;

  /** In the packed form, it stands for an option that is not set and of which 0 is a value. */
  private static final long PACKED_UNSET = -1;

  private static final Options DEFAULTS = new Options(0, false, null, UNSET, UNSET, null, null);

  // Later releases read these fields from serialized options, so their names must stay.
  private final long expectedSize;
  private final boolean fixedCapacity;
  private final @Nullable Long seed;
  private final double spaceUsage;
  private final int hashFunctions;
  private final @Nullable Recency recency;
  private final @Nullable Long maximumSize;

  private Options(
      long expectedSize,
      boolean fixedCapacity,
      @Nullable Long seed,
      double spaceUsage,
      int hashFunctions,
      @Nullable Recency recency,
      @Nullable Long maximumSize) {
    if (fixedCapacity && maximumSize != null) {
      throw new IllegalArgumentException(
          "a table cannot have both a fixed capacity and a maximum size: the one refuses new keys,"
              + " the other evicts");
    }
    this.expectedSize = expectedSize;
    this.fixedCapacity = fixedCapacity;
    this.seed = seed;
    this.spaceUsage = spaceUsage;
    this.hashFunctions = hashFunctions;
    this.recency = recency;
    this.maximumSize = maximumSize;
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
    return new Options(keys, fixedCapacity, seed, spaceUsage, hashFunctions, recency, maximumSize);
  }

  /**
   * {@return a copy whose tables do not grow} New keys are admitted in order of first appearance
   * until the table is full, and only {@code rehash} changes its capacity.
   */
  public Options fixedCapacity() {
    return new Options(expectedSize, true, seed, spaceUsage, hashFunctions, recency, maximumSize);
  }

  /**
   * {@return a copy whose tables keep when each key was last used} They can {@code expire} and
   * {@code evict} keys. The keys of one call tie.
   *
   * @param recency which calls count as a use
   */
  public Options recency(Recency recency) {
    Objects.requireNonNull(recency, "recency");
    return new Options(
        expectedSize, fixedCapacity, seed, spaceUsage, hashFunctions, recency, maximumSize);
  }

  /**
   * {@return a copy whose tables evict the keys that were used longest ago, to stay within a size}
   * Their recency is {@link Recency#ACCESS} unless that is set. A call never evicts a key that it
   * names. If it names more than fit, the new ones are admitted in order of first appearance, and
   * the rest have {@linkplain Inserted#failed failed}.
   *
   * @param keys the most keys
   * @throws IllegalArgumentException beside {@link #fixedCapacity}
   */
  public Options maximumSize(long keys) {
    if (keys < 0) {
      throw new IllegalArgumentException("the maximum size is negative: " + keys);
    }
    return new Options(expectedSize, fixedCapacity, seed, spaceUsage, hashFunctions, recency, keys);
  }

  /**
   * {@return a copy whose tables hash with this seed, and not a random one}
   *
   * @param seed any number
   */
  public Options seed(long seed) {
    return new Options(
        expectedSize, fixedCapacity, seed, spaceUsage, hashFunctions, recency, maximumSize);
  }

  /**
   * {@return a copy with another balance between memory and speed}
   *
   * @param slotsPerKey slots for each key of the capacity: 1.02 or more. The default is 1.25, or 2
   *     with a {@link #maximumSize}.
   */
  public Options spaceUsage(double slotsPerKey) {
    if (!Double.isFinite(slotsPerKey) || slotsPerKey < MIN_SPACE_USAGE) {
      throw new IllegalArgumentException(
          "the space usage is " + slotsPerKey + ", but must be a finite number of at least 1.02");
    }
    return new Options(
        expectedSize, fixedCapacity, seed, slotsPerKey, hashFunctions, recency, maximumSize);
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
    return new Options(
        expectedSize, fixedCapacity, seed, spaceUsage, twoToFive, recency, maximumSize);
  }

  /** As the native library takes them. */
  long[] packed() {
    return new long[] {
      expectedSize,
      fixedCapacity ? 1 : 0,
      seed == null ? 0 : 1,
      seed == null ? 0 : seed,
      Double.doubleToLongBits(spaceUsage),
      hashFunctions,
      recency == null ? PACKED_UNSET : recency.ordinal(),
      maximumSize == null ? PACKED_UNSET : maximumSize
    };
  }

  @Override
  @SuppressWarnings("exports") // Callers need no JSpecify.
  public boolean equals(@Nullable Object other) {
    return other instanceof Options options && Arrays.equals(packed(), options.packed());
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(packed());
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
    if (maximumSize != null) {
      set.add("maximumSize=" + maximumSize);
    }
    if (recency != null) {
      set.add("recency=" + recency);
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
