package jcuhash.spark;

import static jcuhash.spark.Failures.assertRefused;
import static jcuhash.spark.Results.assertLookupIsJoin;
import static jcuhash.spark.Results.assertSameRows;
import static jcuhash.spark.Results.leftJoin;
import static jcuhash.spark.Results.lookup;
import static jcuhash.spark.SparkTables.index;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the calls refuse at once, and which names they take. */
class ArgumentsTest extends OnCluster {
  private Dataset<Row> rows;
  private Dataset<Row> table;

  @BeforeEach
  void makeInputs() {
    rows = generate(6, "n as k");
    table = generate(3, "n as tk", "-n as v");
  }

  @Test
  void aMissingColumnIsNamed() {
    assertRefused(
        "rows has no column named \"k\"; its columns are [x]", () -> lookup(rows.toDF("x"), table));
    assertRefused("table has no column named \"tk\"", () -> lookup(rows, table.drop("tk")));
    assertRefused("table has no column named \"v\"", () -> lookup(rows, table.drop("v")));
    assertRefused("rows has no column named \"x\"", () -> index(rows, "x"));
    assertRefused("no column named \"s.k\"", () -> index(rows.selectExpr("struct(k) as s"), "s.k"));
  }

  @Test
  void anAmbiguousColumnIsNamed() {
    Dataset<Row> twice = rows.selectExpr("k", "k as K");
    assertRefused("rows has several columns named \"k\"", () -> lookup(twice, table));
    assertRefused("rows has several columns named \"k\"", () -> index(twice, "k"));
    assertRefused(
        "table has several columns named \"tk\"",
        () -> lookup(rows, table.select("tk", "tk", "v")));
    assertRefused(
        "table has several columns named \"v\"", () -> lookup(rows, table.select("tk", "v", "v")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"float", "double", "string collate UTF8_LCASE", "array<int>", "void"})
  void anUnsupportedKeyIsNamed(String type) {
    Dataset<Row> odd = rows.selectExpr("cast(null as %s) as k".formatted(type));
    assertRefused("\"k\" of rows", () -> lookup(odd, table));
    assertRefused("\"k\" of rows", () -> index(odd, "k"));
    assertRefused(type, () -> index(odd, "k"));
    assertRefused("\"tk\" of table", () -> lookup(rows, odd.selectExpr("k as tk", "1 as v")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "int; string",
        "string; binary",
        "date; timestamp",
        "timestamp; timestamp_ntz",
        "long; decimal(20,0)",
        "decimal(38,0); decimal(38,2)"
      })
  void keysThatCannotBeMatchedAreNamed(String type, String tableType) {
    Dataset<Row> odd = rows.selectExpr("cast(null as %s) as k".formatted(type));
    Dataset<Row> other = table.selectExpr("cast(null as %s) as tk".formatted(tableType), "v");
    assertRefused("\"k\" of rows", () -> lookup(odd, other));
    assertRefused("\"tk\" of table, of type " + tableType, () -> lookup(odd, other));
  }

  @Test
  void listsOfNamesAreChecked() {
    List<String> tk = List.of("tk");
    List<String> v = List.of("v");
    assertRefused("needs a key", () -> index(rows, List.of()));
    assertRefused("\"k\" of rows is named twice", () -> index(rows, List.of("k", "K")));
    assertRefused(
        "rows has 2 keys, and table 1",
        () -> SparkTables.lookup(rows, List.of("k", "k"), table, tk, v));
    assertRefused(
        "\"v\" of table is named twice",
        () -> SparkTables.lookup(rows, List.of("k"), table, tk, List.of("v", "v")));
    assertSameRows(rows, SparkTables.lookup(rows, List.of("k"), table, tk, List.of()));
  }

  @Test
  void aClashIsNamed() {
    assertRefused(
        "already has a column named \"v\"", () -> lookup(rows.selectExpr("k", "1 as v"), table));
    assertRefused(
        "already has a column named \"v\"", () -> lookup(rows.selectExpr("k", "1 as V"), table));
    assertRefused("the key column is named \"id\"", () -> index(rows.toDF("id"), "id"));
    assertRefused("the key column is named \"ID\"", () -> index(rows.toDF("ID"), "ID"));
  }

  @Test
  void letterCaseCountsAsSparkSays() {
    assertSameRows(leftJoin(rows, table), SparkTables.lookup(rows, "K", table, "TK", "v"));
    set("spark.sql.caseSensitive", true);
    assertRefused("no column named \"K\"", () -> index(rows, "K"));
    assertLookupIsJoin(rows.selectExpr("k", "-k as K", "1 as V"), table);
    assertArrayEquals(new String[] {"ID", "id"}, index(rows.toDF("ID"), "ID").columns());
  }

  @Test
  void aStreamIsRefused() {
    Dataset<Row> stream = spark.readStream().format("rate").load();
    Dataset<Row> keys = stream.selectExpr("value as k");
    assertRefused("rows is a streaming dataset", () -> lookup(keys, table));
    assertRefused("rows is a streaming dataset", () -> index(keys, "k"));
    assertRefused(
        "table is a streaming dataset", () -> lookup(rows, keys.selectExpr("k as tk", "k as v")));
  }

  @Test
  void aNullIsNamed() {
    assertNamed("rows", () -> SparkTables.lookup(null, "k", table, "tk", "v"));
    assertNamed("key", () -> SparkTables.lookup(rows, null, table, "tk", "v"));
    assertNamed("table", () -> SparkTables.lookup(rows, "k", null, "tk", "v"));
    assertNamed("tableKey", () -> SparkTables.lookup(rows, "k", table, null, "v"));
    assertNamed("tableValue", () -> SparkTables.lookup(rows, "k", table, "tk", null));
    assertNamed("rows", () -> index(null, "k"));
    assertNamed("key", () -> index(rows, (String) null));
    assertNamed("keys", () -> index(rows, Arrays.asList("k", null)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"a.b", " a b", "a`b", "`a.b`", "*"})
  void namesAreTakenAsTheyAre(String name) {
    String other = name + " 2";
    String value = name + ".3";
    Dataset<Row> plain = rows.selectExpr("-k as x", "k");
    Dataset<Row> named = plain.toDF(other, name);
    Dataset<Row> joined = leftJoin(plain, table).toDF(other, name, value);
    for (Route route : Route.values()) {
      take(route);
      assertSameRows(joined, SparkTables.lookup(named, name, table.toDF(name, value), name, value));
    }
    assertSameRows(index(rows, "k").toDF(name, "id"), index(named, name));
  }

  @Test
  void otherColumnsMayShareAName() {
    assertLookupIsJoin(rows.selectExpr("k + 1 as x", "k", "string(k) as x"), table);
  }

  private static void assertNamed(String name, Executable call) {
    assertEquals(name, assertThrows(NullPointerException.class, call).getMessage());
  }
}
