package jcuhash;

import static java.util.Objects.requireNonNull;

import java.io.Serial;
import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import jcuhash.internal.Codes.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link GroupBy} computes for each group. It is immutable.
 *
 * <p>All but {@link #count()} skip nulls. For a group without values they give null, or 0 where
 * they count. Unless {@link #as} says otherwise, the result's column is named like the call: {@code
 * count}, {@code sum(price)}, {@code countDistinct(user)}.
 *
 * @serial exclude
 */
public final class Aggregate implements Serializable {
  @Serial private static final long serialVersionUID = 1;

  final transient Function function;

  /** The columns that it reads: none, one or two. */
  final transient List<String> columns;

  /** That of a quantile, and else 0. */
  final transient double share;

  final transient String name;

  private Aggregate(Function function, List<String> columns, double share, @Nullable String name) {
    this.function = function;
    this.columns = columns;
    this.share = share;
    this.name = name == null ? call() : name;
  }

  /** {@return the number of rows, as a {@code LONG}} */
  public static Aggregate count() {
    return of(Function.COUNT_ROWS, List.of(), 0);
  }

  /**
   * {@return the number of values that are not null, as a {@code LONG}}
   *
   * @param column the column's name
   */
  public static Aggregate count(String column) {
    return of(Function.COUNT, column);
  }

  /**
   * {@return the number of values that differ as keys, as a {@code LONG}} It takes memory for each
   * distinct pair of a group and a value, of which there may be 2^31 - 1.
   *
   * @param column the column's name
   */
  public static Aggregate countDistinct(String column) {
    return of(Function.COUNT_DISTINCT, column);
  }

  /**
   * {@return the sum} Integers give the exact {@code LONG}, and decimals the exact decimal of 38
   * digits; a sum that does not fit is an {@link ArithmeticException} when the result is made.
   * {@code FLOAT} and {@code DOUBLE} give a {@code DOUBLE}, and {@code BOOLEAN} the {@code LONG}
   * count of true.
   *
   * @param column the column's name
   */
  public static Aggregate sum(String column) {
    return of(Function.SUM, column);
  }

  /**
   * {@return the mean of numbers or decimals, as a {@code DOUBLE}} It never overflows on integers.
   *
   * @param column the column's name
   */
  public static Aggregate mean(String column) {
    return of(Function.MEAN, column);
  }

  /**
   * {@return the variance of a sample of numbers or decimals, as a {@code DOUBLE}} It is within
   * 10^-8 of the exact value, infinite if that is too large, and null for one value.
   *
   * @param column the column's name
   */
  public static Aggregate variance(String column) {
    return of(Function.VARIANCE, column);
  }

  /**
   * {@return the square root of the {@link #variance}}
   *
   * @param column the column's name
   */
  public static Aggregate stddev(String column) {
    return of(Function.STDDEV, column);
  }

  /**
   * {@return the {@link #quantile} at 0.5}
   *
   * @param column the column's name
   */
  public static Aggregate median(String column) {
    return of(Function.MEDIAN, column);
  }

  /**
   * {@return a quantile of numbers or decimals, as a {@code DOUBLE}} It is exact, and linear
   * between two values, as SQL's {@code percentile_cont}. NaN is above every number. It keeps 12
   * bytes for each value, which all quantiles of one column share.
   *
   * @param column the column's name
   * @param p from 0, for the least value, to 1, for the greatest
   */
  public static Aggregate quantile(String column, double p) {
    if (!(p >= 0 && p <= 1)) {
      throw new IllegalArgumentException(
          "the quantile of \"%s\" must be from 0 to 1, not %s".formatted(column, p));
    }
    // Adding zero makes a negative zero positive.
    return of(Function.QUANTILE, List.of(requireNonNull(column, "column")), p + 0.0);
  }

  /**
   * {@return Pearson's correlation of numbers or decimals, as a {@code DOUBLE}} It takes the rows
   * where neither is null. It is null for under two such rows, and if either is constant in them.
   *
   * @param x one column's name
   * @param y the other's
   */
  public static Aggregate correlation(String x, String y) {
    return of(Function.CORRELATION, List.of(requireNonNull(x, "x"), requireNonNull(y, "y")), 0);
  }

  /**
   * {@return the least value, of any type} NaN is above every number, and true above false. Text as
   * UTF-8, bytes, and UUIDs as printed go by their unsigned bytes. An ordered Arrow dictionary is
   * refused.
   *
   * @param column the column's name
   */
  public static Aggregate min(String column) {
    return of(Function.MIN, column);
  }

  /**
   * {@return the greatest value, in the order of {@link #min}}
   *
   * @param column the column's name
   */
  public static Aggregate max(String column) {
    return of(Function.MAX, column);
  }

  /**
   * {@return the first value that is not null, in the order of the rows and batches}
   *
   * @param column the column's name
   */
  public static Aggregate first(String column) {
    return of(Function.FIRST, column);
  }

  /**
   * {@return the last value that is not null, in the order of the rows and batches}
   *
   * @param column the column's name
   */
  public static Aggregate last(String column) {
    return of(Function.LAST, column);
  }

  /**
   * {@return the same aggregate under another name}
   *
   * @param name that of the result's column
   */
  public Aggregate as(String name) {
    return new Aggregate(function, columns, share, requireNonNull(name, "name"));
  }

  /** {@return whether the other computes the same, under the same name} */
  @Override
  @SuppressWarnings("exports") // Callers need no JSpecify.
  public boolean equals(@Nullable Object other) {
    return other instanceof Aggregate aggregate && form().equals(aggregate.form());
  }

  @Override
  public int hashCode() {
    return form().hashCode();
  }

  /** {@return the name of the result's column} */
  @Override
  public String toString() {
    return name;
  }

  static Aggregate of(Function function, List<String> columns, double share) {
    return new Aggregate(function, columns, share, null);
  }

  /** What it computes, whatever it is called. */
  private String call() {
    String arguments = String.join(", ", columns);
    return switch (function) {
      case COUNT_ROWS -> "count";
      case COUNT_DISTINCT -> "countDistinct(" + arguments + ")";
      case QUANTILE -> "quantile(" + arguments + ", " + share + ")";
      default -> function.name().toLowerCase(Locale.ROOT) + "(" + arguments + ")";
    };
  }

  /** The same computation under its default name. */
  Aggregate unnamed() {
    return of(function, columns, share);
  }

  private static Aggregate of(Function function, String column) {
    return of(function, List.of(requireNonNull(column, "column")), 0);
  }

  private Form form() {
    return new Form(function.name(), columns, share, name);
  }

  @Serial
  private Object writeReplace() {
    return form();
  }

  /** What is serialized. Later releases read it, so its names must stay. */
  private record Form(String function, List<String> columns, double share, String name)
      implements Serializable {
    @Serial
    private Object readResolve() {
      return new Aggregate(Function.valueOf(function), List.copyOf(columns), share, name);
    }
  }
}
