package jcuhash.spark;

import static jcuhash.spark.Results.assertLookupIsJoin;
import static jcuhash.spark.Results.assertSameRows;
import static jcuhash.spark.Results.leftJoin;
import static jcuhash.spark.Results.lookup;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Lookups of all kinds of keys, values and rows. */
class LookupTest extends OnCluster {
  /** The last three are the ints 0, -1 and 7 to whatever drops their upper half. */
  private static final long[] EXTREME_KEYS = {
    0,
    -1,
    Integer.MIN_VALUE,
    Integer.MAX_VALUE,
    Long.MIN_VALUE,
    Long.MAX_VALUE,
    1L << 32,
    0xffff_ffffL,
    (1L << 32) + 7
  };

  private static final Map<String, List<Object>> EXTREME_VALUES =
      Map.of(
          "int", List.of(0, -1, Integer.MIN_VALUE, Integer.MAX_VALUE),
          "long", List.of(0L, -1L, Long.MIN_VALUE, Long.MAX_VALUE),
          "float", List.of(0f, -0f, Float.NaN, Float.MIN_VALUE, Float.NEGATIVE_INFINITY),
          "double", List.of(0d, -0d, Double.NaN, Double.MIN_VALUE, Double.NEGATIVE_INFINITY));

  @ParameterizedTest
  @CsvSource({"int, int, float", "int, long, double", "long, int, long", "long, long, int"})
  void everyTypeGivesWhatALeftJoinGives(String keyType, String tableKeyType, String valueType) {
    Random random = new Random(1);
    List<Row> pairs = new ArrayList<>();
    for (Object key : keys(tableKeyType, random).distinct().toList()) {
      boolean extreme = pairs.size() < EXTREME_KEYS.length;
      boolean isNull = !extreme && random.nextInt(5) == 0;
      pairs.add(RowFactory.create(key, isNull ? null : value(valueType, random)));
    }
    pairs.addAll(Collections.nCopies(2, RowFactory.create(null, value(valueType, random))));
    List<Row> queries = new ArrayList<>();
    keys(keyType, random).forEach(key -> queries.add(RowFactory.create(queries.size(), key)));
    queries.addAll(Collections.nCopies(2, RowFactory.create(-1, null)));
    Dataset<Row> rows = spark.createDataFrame(queries, StructType.fromDDL("n int, k " + keyType));
    Dataset<Row> table =
        spark.createDataFrame(
            pairs, StructType.fromDDL("tk %s, v %s".formatted(tableKeyType, valueType)));

    for (Route route : Route.values()) {
      take(route);
      assertEquals(route, Route.of(lookup(rows, table)));
      assertLookupIsJoin(rows, table);
    }
  }

  @Test
  void theTablesSizeChoosesTheRoute() {
    set("spark.sql.autoBroadcastJoinThreshold", "100k");
    Dataset<Row> rows = generate(100_000, "n as k");
    assertEquals(Route.BROADCAST, Route.of(lookup(rows, generate(1_000, "n as tk", "n as v"))));
    assertEquals(Route.PARTITIONED, Route.of(lookup(rows, generate(100_000, "n as tk", "n as v"))));
    JavaRDD<Row> ofUnknownSize = context().parallelize(List.of(RowFactory.create(1L, 1L)));
    Dataset<Row> table =
        spark.createDataFrame(ofUnknownSize, StructType.fromDDL("tk long, v long"));
    assertEquals(Route.PARTITIONED, Route.of(lookup(rows, table)));
  }

  @ParameterizedTest
  @EnumSource
  void rowsAndTablesMayBeLongerThanABatch(Route route) {
    take(route);
    int length = 4 * Batches.ROWS;
    assertLookupIsJoin(
        generate(length, "n", "nullif(xxhash64(n) %% %d, 5) as k".formatted(length)),
        generate(length, "n - 1000 as tk", "if(n % 7 = 0, null, xxhash64(n)) as v"));
  }

  @ParameterizedTest
  @EnumSource
  void rowsMayBeLargerThanABatch(Route route) {
    take(route);
    String text = "repeat(string(n % 10), if(n % 50 = 7, 5000000, int(n) * 1000)) as text";
    Dataset<Row> rows = generate(150, text, "n as k");
    Dataset<Row> table = generate(100, "n as tk", "-n as v");
    assertSameRows(
        leftJoin(rows, table).selectExpr("md5(text)", "k", "v"),
        lookup(rows, table).selectExpr("md5(text)", "k", "v"));
  }

  /** Their null flags take several words, and Spark generates no code for so many. */
  @ParameterizedTest
  @EnumSource
  void rowsMayHaveManyColumns(Route route) {
    take(route);
    Stream<String> others =
        IntStream.range(0, 126).mapToObj(at -> "nullif(n, %d) as c%d".formatted(at, 126 - at));
    Dataset<Row> rows =
        generate(200, Stream.concat(others, Stream.of("nullif(n, 9) as k")).toArray(String[]::new));
    assertLookupIsJoin(rows, generate(100, "n as tk", "nullif(n, 3) as v"));
  }

  @ParameterizedTest
  @EnumSource
  void otherColumnsAreCarriedThrough(Route route) {
    take(route);
    Dataset<Row> rows =
        generate(
            300,
            "if(n % 4 = 0, null, concat('größe ', n)) as text",
            "named_struct('a', n, 'b', array(string(n), null)) as nested",
            "int(n) as k",
            "map(n, array(n / 3)) as entries",
            "cast(n / 7 as decimal(9, 3)) as small",
            "cast(nullif(n, 5) * 1e20 as decimal(38, 6)) as large",
            "date_add(date'1969-12-01', int(n)) as day",
            "timestamp_seconds(n) as moment",
            "null as nothing");
    assertLookupIsJoin(rows, generate(100, "'unused' as note", "n / 2 as v", "2 * n as tk"));
  }

  @ParameterizedTest
  @EnumSource
  void oneColumnMayBeKeyAndValue(Route route) {
    take(route);
    Dataset<Row> rows = generate(20, "n as k");
    Dataset<Row> table = generate(10, "int(nullif(3 * n, 6)) as v");
    assertSameRows(
        leftJoin(rows, table.selectExpr("v as tk", "v")),
        SparkTables.lookup(rows, "k", table, "v", "v"));
  }

  @Test
  void columnsKeepTheirMetadataAndOnlyTheValueTurnsNullable() {
    Metadata note = Metadata.fromJson("{\"unit\": \"m\"}");
    Dataset<Row> rows = generate(1, "n as k").withMetadata("k", note);
    Dataset<Row> table = generate(1, "n as tk", "n as v").withMetadata("v", note);
    assertEquals(
        rows.schema().add("v", DataTypes.LongType, true, note), lookup(rows, table).schema());
  }

  /** The extreme keys that fit the type, then 7, then random ones that often repeat. */
  private static Stream<Object> keys(String type, Random random) {
    LongStream keys =
        Stream.of(Arrays.stream(EXTREME_KEYS), LongStream.of(7), random.longs(2_000, -1_500, 1_500))
            .flatMapToLong(part -> part);
    return type.equals("long")
        ? keys.mapToObj(key -> key)
        : keys.filter(key -> key == (int) key).mapToObj(key -> (int) key);
  }

  private static Object value(String type, Random random) {
    List<Object> extremes = EXTREME_VALUES.get(type);
    if (random.nextInt(4) == 0) {
      return extremes.get(random.nextInt(extremes.size()));
    }
    return switch (type) {
      case "int" -> random.nextInt();
      case "long" -> random.nextLong();
      case "float" -> random.nextFloat();
      default -> random.nextGaussian();
    };
  }
}
