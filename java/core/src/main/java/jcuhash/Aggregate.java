package jcuhash;

import static java.util.Objects.requireNonNull;

import java.util.Locale;
import jcuhash.internal.Codes.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link GroupBy} computes for each group. It is immutable.
 *
 * <p>All but {@link #count()} skip nulls. For a group without values they give null, or 0 where
 * they count. Unless {@link #as} says otherwise, the result's column is named like the call: {@code
 * count}, {@code sum(price)}, {@code countDistinct(user)}.
 */
public final class Aggregate {
  final Function function;

  /** The column that it reads, if any. */
  final @Nullable String column;

  final String name;

  private Aggregate(Function function, @Nullable String column, String name) {
    this.function = function;
    this.column = column;
    this.name = name;
  }

  /** {@return the number of rows, as a {@code LONG}} */
  public static Aggregate count() {
    return new Aggregate(Function.COUNT_ROWS, null, "count");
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
    return new Aggregate(function, column, requireNonNull(name, "name"));
  }

  /** {@return the name of the result's column} */
  @Override
  public String toString() {
    return name;
  }

  static Aggregate of(Function function, String column) {
    String call =
        function == Function.COUNT_DISTINCT
            ? "countDistinct"
            : function.name().toLowerCase(Locale.ROOT);
    return new Aggregate(function, requireNonNull(column, "column"), call + "(" + column + ")");
  }

  /** What it computes, whatever it is called. */
  String call() {
    return column == null ? "count" : of(function, column).name;
  }
}
