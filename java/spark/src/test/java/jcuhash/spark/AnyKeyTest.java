package jcuhash.spark;

import static jcuhash.spark.Failures.assertActionFails;
import static jcuhash.spark.Results.assertLookupIsJoin;
import static jcuhash.spark.Results.assertSameRows;
import static jcuhash.spark.Results.leftJoin;
import static jcuhash.spark.Results.lookup;
import static org.apache.spark.sql.functions.col;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Keys of every type and of several columns, and values of any type, beside Spark's own join. */
class AnyKeyTest extends OnCluster {
  /** Each is an expression of the number x. Strings are short, long, empty and not UTF-8. */
  private static final List<String> KEYS =
      List.of(
          "tinyint(x % 100 - 50)",
          "int(x - 30)",
          "x % 2 = 0",
          "repeat(concat('größe ', x), int(x % 5))",
          "string(unhex(hex(x * 129)))",
          "binary(repeat(char(0), int(x)))",
          "date_add(date'1969-12-01', int(x))",
          "timestamp_micros(x - 9)",
          "cast((x - 9) / 4 as decimal(9, 2))",
          "cast((x - 9) * 1e20 as decimal(38, 6))");

  private static final String[] FLAT_VALUES = {
    "nullif(x, 3) as a",
    "if(x % 4 = 0, null, repeat('é', int(x))) as b",
    "cast(x / 7 as decimal(30, 3)) as c",
    "x % 3 = 0 as d",
    "float(x / 3) as e",
    "x / 9 as f",
    "smallint(x) as g",
    "tinyint(x % 9) as h",
    "date_add(date'2020-01-01', int(x)) as i"
  };

  private static final String[] NESTED_VALUES = {
    "named_struct('a', x, 'b', array(string(x), null)) as a",
    "map(x, array(x / 3)) as b",
    "null as c"
  };

  @Test
  void everyTypeIsAKey() {
    for (String key : KEYS) {
      List<String> keys = List.of(key);
      Dataset<Row> rows = rowsWith(keys, "pmod(xxhash64(n), 90)");
      assertMatchesOnEveryRoute(rows, keys, "nullif(x, 3) as a");
      assertIndexHasDistinctKeys(rows, keys);
    }
  }

  /** Moving a letter from one string to the next must make another key. */
  @Test
  void aKeyMayHaveSeveralColumns() {
    List<String> keys =
        List.of("repeat('a', int(x % 9))", "repeat('a', int(x div 9))", "nullif(x % 7, 2)");
    Dataset<Row> rows = rowsWith(keys, "pmod(xxhash64(n), 90)");
    assertMatchesOnEveryRoute(rows, keys, FLAT_VALUES);
    assertIndexHasDistinctKeys(rows, keys);
    assertIndexHasDistinctKeys(rowsWith(KEYS, "n % 90"), KEYS);
  }

  @Test
  void valuesMayBeNested() {
    List<String> keys = List.of("x");
    assertMatchesOnEveryRoute(rowsWith(keys, "n % 90"), keys, NESTED_VALUES);
  }

  @ParameterizedTest
  @EnumSource
  void numbersMatchByValue(Route route) {
    take(route);
    assertLookupIsJoin(generate(600, "n - 300 as k"), generate(99, "tinyint(-n) as tk", "n as v"));
    assertLookupIsJoin(
        generate(600, "cast(n / 8 as decimal(8, 3)) as k"),
        generate(99, "cast(n / 2 as decimal(20, 1)) as tk", "n as v"));
  }

  @ParameterizedTest
  @EnumSource
  void aRepeatedKeyIsNamedWithAllItsColumns(Route route) {
    take(route);
    Dataset<Row> rows = generate(9, "'Oslo' as city", "n as day").repartition(2);
    Dataset<Row> table = generate(3, "if(n = 1, 'Rome', 'Oslo') as c", "n % 2 as d", "n as v");
    Dataset<Row> result =
        SparkTables.lookup(rows, List.of("city", "day"), table, List.of("c", "d"), List.of("v"));
    assertActionFails(
        "(Oslo, 0) twice in its columns \"c\", \"d\"", result.limit(1)::collectAsList);
  }

  @Test
  void aScansBatchesAreTakenAsTheyAre() {
    take(Route.BROADCAST);
    Dataset<Row> rows = saved("keys", generate(10_000, "array(n) as other", "nullif(n, 5) as k"));
    Dataset<Row> table = generate(7_000, "n as tk", "nullif(n, 6) as v");
    for (String filter : List.of("true", "v is null", "v % 2 = 0")) {
      Dataset<Row> result = lookup(rows, table).where(filter).select("v", "k", "other");
      assertSameRows(leftJoin(rows, table).where(filter).select("v", "k", "other"), result);
    }
    String plan = lookup(rows, table).select("k", "v").queryExecution().executedPlan().toString();
    assertTrue(plan.matches("(?s).*JCuHashColumnarLookup[^\n]*\n *:- FileScan.*"), plan);
  }

  private Dataset<Row> rowsWith(List<String> keys, String number) {
    return generate(400, "if(n %% 50 = 0, null, %s) as x".formatted(number))
        .selectExpr(named(keys, "k").toArray(String[]::new));
  }

  private void assertMatchesOnEveryRoute(Dataset<Row> rows, List<String> keys, String... values) {
    List<String> tableKeys = names(keys, "t");
    Dataset<Row> all =
        generate(60, "n as x")
            .selectExpr(Stream.concat(named(keys, "t"), Stream.of(values)).toArray(String[]::new));
    String[] keyColumns = tableKeys.toArray(String[]::new);
    Dataset<Row> table =
        spark.createDataFrame(all.dropDuplicates(keyColumns).collectAsList(), all.schema());
    List<String> valueNames = List.of(table.drop(keyColumns).columns());
    Column matches =
        IntStream.range(0, keys.size())
            .mapToObj(at -> col("k" + at).equalTo(col("t" + at)))
            .reduce(Column::and)
            .orElseThrow();
    List<String> expected = asJson(rows.join(table, matches, "left").drop(keyColumns));
    Function<Dataset<Row>, List<String>> found =
        input -> asJson(SparkTables.lookup(input, names(keys, "k"), table, tableKeys, valueNames));
    for (Route route : Route.values()) {
      take(route);
      assertEquals(expected, found.apply(rows), route + " " + keys);
    }
    take(Route.BROADCAST);
    spark.sql("drop table if exists keys");
    assertEquals(expected, found.apply(saved("keys", rows)), "from a scan: " + keys);
  }

  private static void assertIndexHasDistinctKeys(Dataset<Row> rows, List<String> keys) {
    Dataset<Row> ids = SparkTables.index(rows, names(keys, "k"));
    List<String> distinct = asJson(rows.na().drop().distinct());
    assertEquals(distinct, asJson(ids.drop("id")), keys::toString);
    assertEquals(
        LongStream.range(0, distinct.size()).boxed().toList(),
        ids.collectAsList().stream().map(row -> row.<Long>getAs("id")).sorted().toList());
  }

  /** Unlike a row's own text, that shows the bytes of a binary value. */
  private static List<String> asJson(Dataset<Row> dataset) {
    return dataset.collectAsList().stream().map(Row::json).sorted().toList();
  }

  private static List<String> names(List<String> keys, String prefix) {
    return IntStream.range(0, keys.size()).mapToObj(at -> prefix + at).toList();
  }

  private static Stream<String> named(List<String> keys, String prefix) {
    return IntStream.range(0, keys.size()).mapToObj(at -> keys.get(at) + " as " + prefix + at);
  }
}
