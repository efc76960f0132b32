package jcuhash.spark;

import static java.util.Objects.requireNonNull;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Lookups and dense ids for more keys than one machine holds. Spark shuffles, schedules and
 * retries; each partition's work is done in batches by this library's tables.
 *
 * <p>Both methods check their arguments at once, and compute nothing until the result is used. A
 * column's name is taken as it is, with any dots, spaces or backticks, and its letter case counts
 * as {@code spark.sql.caseSensitive} says. Keys are {@code int} or {@code long} columns.
 *
 * <p>A result is a plan with its inputs beneath it, and Spark treats it as it treats its own join:
 * it refuses to overwrite an input table, refreshes a cached result and completes an observation on
 * an input. No Spark setting is needed.
 *
 * <p>A task works on the first GPU that Spark's resource scheduling gave it, else on {@link
 * jcuhash.Device#best()}. The driver needs no GPU.
 */
public final class SparkTables {
  private SparkTables() {}

  /**
   * {@return {@code rows} with one more column, named {@code tableValue}} It holds the value that
   * {@code table} has for the row's key, and null where the key is null or absent. The order of the
   * rows is not kept.
   *
   * <p>A table under {@code spark.sql.autoBroadcastJoinThreshold} is broadcast. A larger one is
   * partitioned by key together with the rows. A key that the table holds twice never reaches the
   * result: the task that meets it fails, with a message that names the key. Filters on the columns
   * of {@code rows} are pushed below the lookup.
   *
   * @param rows any rows
   * @param key their key column
   * @param table a value for each key; rows with a null key are left out
   * @param tableKey its key column, which may have the other width
   * @param tableValue its value column: {@code int}, {@code long}, {@code float} or {@code double},
   *     and perhaps null
   * @throws IllegalArgumentException if a column is missing, ambiguous or of another type, if
   *     {@code rows} has a column named {@code tableValue}, or if a dataset is streaming
   */
  public static Dataset<Row> lookup(
      Dataset<Row> rows, String key, Dataset<Row> table, String tableKey, String tableValue) {
    return Lookup.of(
        Source.of(rows, "rows"),
        requireNonNull(key, "key"),
        Source.of(table, "table"),
        requireNonNull(tableKey, "tableKey"),
        requireNonNull(tableValue, "tableValue"));
  }

  /**
   * {@return a row for each distinct key that is not null: the key, and a long {@code id}} The ids
   * run from 0 without gaps, in no useful order. They depend on the set of keys alone, so they are
   * the same when a task is retried or the result is computed again, and no filter or limit on the
   * result changes them.
   *
   * @param rows any rows
   * @param key their key column
   * @throws IllegalArgumentException if the column is missing, ambiguous, of another type or itself
   *     named {@code id}, or if the dataset is streaming
   */
  public static Dataset<Row> index(Dataset<Row> rows, String key) {
    return Index.of(Source.of(rows, "rows"), requireNonNull(key, "key"));
  }
}
