package jcuhash.spark;

import static org.apache.spark.sql.functions.col;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertIterableEquals;

import java.util.List;
import java.util.stream.LongStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Compares results with Spark's own. Rows have the key k, and tables the key tk and the value v.
 */
final class Results {
  private Results() {}

  static Dataset<Row> lookup(Dataset<Row> rows, Dataset<Row> table) {
    return SparkTables.lookup(rows, "k", table, "tk", "v");
  }

  static Dataset<Row> leftJoin(Dataset<Row> rows, Dataset<Row> table) {
    return rows.join(table.select("tk", "v"), col("k").equalTo(col("tk")), "left").drop("tk");
  }

  static void assertLookupIsJoin(Dataset<Row> rows, Dataset<Row> table) {
    assertSameRows(leftJoin(rows, table), lookup(rows, table));
  }

  static void assertSameRows(Dataset<Row> expected, Dataset<Row> actual) {
    assertEquals(expected.schema().catalogString(), actual.schema().catalogString());
    assertIterableEquals(lines(expected), lines(actual));
  }

  /** Checks that the index has the distinct keys of the rows, and ids without gaps. */
  static void assertIndexes(Dataset<Row> rows, Dataset<Row> index) {
    Dataset<Row> distinct = rows.select("k").where("k is not null").distinct();
    assertEquals(
        distinct.schema().add("id", "long").catalogString(), index.schema().catalogString());
    List<Row> entries = index.collectAsList();
    assertIterableEquals(
        lines(distinct), entries.stream().map(entry -> "[" + entry.get(0) + "]").sorted().toList());
    assertIterableEquals(
        LongStream.range(0, entries.size()).boxed().toList(),
        entries.stream().map(entry -> entry.getLong(1)).sorted().toList());
  }

  /** The rows as sorted text, in which NaN equals itself and the two zeros differ. */
  static List<String> lines(Dataset<Row> dataset) {
    return dataset.collectAsList().stream().map(Row::toString).sorted().toList();
  }
}
