package jcuhash.arrow;

import static java.util.stream.Collectors.joining;
import static jcuhash.Aggregate.correlation;
import static jcuhash.Aggregate.count;
import static jcuhash.Aggregate.countDistinct;
import static jcuhash.Aggregate.first;
import static jcuhash.Aggregate.last;
import static jcuhash.Aggregate.max;
import static jcuhash.Aggregate.mean;
import static jcuhash.Aggregate.median;
import static jcuhash.Aggregate.min;
import static jcuhash.Aggregate.quantile;
import static jcuhash.Aggregate.stddev;
import static jcuhash.Aggregate.sum;
import static jcuhash.Aggregate.variance;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import jcuhash.Aggregate;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Join;
import jcuhash.JoinType;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.duckdb.DuckDBConnection;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Group-by and join on random batches of every type, beside DuckDB. It gets the same input and our
 * result as Arrow streams, and compares that with its own.
 */
class DuckDbTest {
  private static final ArrowType INT = new ArrowType.Int(32, true);

  @AutoClose private final Batches batches = new Batches();
  @AutoClose private final Connection duckDb;
  private final SplittableRandom random = new SplittableRandom(4);

  DuckDbTest() throws SQLException {
    duckDb =
        DriverManager.getConnection("jdbc:duckdb:;threads=1;autoinstall_known_extensions=false");
  }

  @ParameterizedTest
  @FieldSource("jcuhash.arrow.Batches#TYPES")
  void groupsAgree(ArrowType type) throws Exception {
    Frame rows =
        table(
            "input",
            batches.random("a", type, 12, 3000),
            batches.random("b", INT, 40, 3000),
            batches.random("v", type, 200, 3000));
    Map<Aggregate, String> aggregates = new LinkedHashMap<>();
    aggregates.put(count(), "count(*)");
    aggregates.put(count("v"), "count(v)");
    aggregates.put(countDistinct("v"), "count(distinct v)");
    aggregates.put(min("v"), "min(v)");
    aggregates.put(max("v"), "max(v)");
    aggregates.put(first("v"), "first(v order by rowid) filter (v is not null)");
    aggregates.put(last("v"), "last(v order by rowid) filter (v is not null)");
    boolean isNumber = type instanceof ArrowType.Int || type instanceof ArrowType.FloatingPoint;
    if (isNumber || type instanceof ArrowType.Decimal) {
      aggregates.put(sum("v"), "sum(v)");
      aggregates.put(mean("v"), "avg(v)");
      aggregates.put(median("v"), "median(v::double)");
      aggregates.put(quantile("v", 0.9), "quantile_cont(v::double, 0.9)");
    }
    if (type instanceof ArrowType.Int || type instanceof ArrowType.Decimal) {
      // DuckDB gives NaN where SQL has null.
      aggregates.put(correlation("v", "b"), "nullif(corr(v, b), 'nan'::double)");
    }
    if (isNumber) {
      // DuckDB refuses a NaN here.
      String unlessNan =
          "if(isnan(sum(v::double)) and count(v) > 1, 'nan'::double, %s(v) filter (not"
              + " isnan(v::double)))";
      aggregates.put(variance("v"), unlessNan.formatted("var_samp"));
      aggregates.put(stddev("v"), unlessNan.formatted("stddev_samp"));
    }

    for (List<String> keys : List.of(List.of("a"), List.of("b", "a"), List.<String>of())) {
      GroupBy groups = groupedInSteps(rows, keys, aggregates.keySet().toArray(Aggregate[]::new));
      Stream<String> named =
          aggregates.entrySet().stream()
              .map(each -> "%s as \"%s\"".formatted(each.getValue(), each.getKey()));
      String query =
          "select %s from input group by all"
              .formatted(Stream.concat(keys.stream(), named).collect(joining(", ")));
      assertSame(query, batches.own(groups.result()), keys);
    }
  }

  @ParameterizedTest
  @FieldSource("jcuhash.arrow.Batches#TYPES")
  void joinsAgree(ArrowType type) throws Exception {
    Frame left =
        table(
            "l",
            batches.random("a", type, 20, 300),
            batches.random("b", INT, 5, 300),
            batches.random("x", type, 99, 300));
    Frame right =
        table(
            "r",
            batches.random("b", new ArrowType.Int(64, true), 6, 100),
            batches.random("a", type, 30, 100),
            batches.random("y", type, 99, 100));
    Join.Builder builder = batches.own(Join.builder(batches.device, right.type(), "a", "b"));
    boolean nullsMatch = Batches.TYPES.indexOf(type) % 2 == 0;
    if (nullsMatch) {
      builder.nullsMatch();
    }
    randomSlices(right).forEach(builder::add);
    Join join = batches.own(builder.build());
    for (JoinType how : JoinType.values()) {
      Join.Probe probe = batches.own(join.probing(left.type(), how));
      List<Frame> results = new ArrayList<>();
      randomSlices(left).forEach(batch -> results.add(batches.own(probe.next(batch))));
      results.add(batches.own(probe.finish()));
      for (Frame joined : List.of(join.probe(left, how), Frame.concat(batches.device, results))) {
        assertEquals(batches.own(joined).length(), join.count(left, how));
        assertSame(
            joinQuery(how, nullsMatch),
            joined.with("place", Column.of(LongStream.range(0, joined.length()).toArray())),
            List.of("place"));
      }
    }
  }

  @ParameterizedTest
  @MethodSource("rankedTypes")
  void theLargestAndSmallestRowsAgree(ArrowType type) throws Exception {
    Frame rows =
        table("input", batches.random("v", type, 900, 3000), batches.random("x", INT, 999, 3000));
    Frame onDevice = batches.own(rows.copyTo(batches.device));
    for (String order : List.of("asc", "desc")) {
      Frame found =
          batches.own(order.equals("asc") ? rows.smallest(25, "v") : onDevice.largest(25, "v"));
      assertSame(
          "select *, row_number() over (order by v %s, rowid) - 1 as place from input where v is not null qualify place < 25"
              .formatted(order),
          found.with("place", Column.of(LongStream.range(0, found.length()).toArray())),
          List.of("place", "v"));
    }
  }

  static Stream<ArrowType> rankedTypes() {
    return Batches.TYPES.stream()
        .filter(
            type ->
                type.getTypeID().name().matches("Int|FloatingPoint|Decimal|Date|Time.*|Duration"));
  }

  @Test
  void whatManyThreadsAddAndProbeAgrees() throws Exception {
    Frame left =
        table("l", batches.random("a", INT, 3000, 40_000), batches.random("x", INT, 99, 40_000));
    Frame right =
        table(
            "r",
            batches.random("a", INT, 4000, 3000),
            batches.random("y", new ArrowType.Utf8(), 50, 3000));
    Join.Builder builder = batches.own(Join.builder(batches.device, right.type(), "a"));
    randomSlices(right).parallelStream().forEach(builder::add);
    Join.Probe probe =
        batches.own(batches.own(builder.build()).probing(left.type(), JoinType.FULL));
    DataType<Frame> joined = batches.own(probe.next(left.slice(0, 0))).type();
    GroupBy groups =
        batches.own(
            GroupBy.create(
                batches.device,
                joined,
                List.of("y"),
                sum("x").as("s"),
                countDistinct("a").as("d")));
    randomSlices(left).parallelStream()
        .forEach(
            batch -> {
              try (Frame rows = probe.next(batch)) {
                groups.add(rows);
              }
            });
    groups.add(batches.own(probe.finish()));
    String query =
        "select y, sum(x) as s, count(distinct a) as d from l full join r using (a) group by y";
    assertSame(query, batches.own(groups.result()), List.of("y"));
  }

  private static String joinQuery(JoinType how, boolean nullsMatch) {
    String on =
        "on l.a $ r.a and l.b $ r.b".replace("$", nullsMatch ? "is not distinct from" : "=");
    String place = "row_number() over (order by %s) - 1 as place";
    return switch (how) {
      case SEMI, ANTI ->
          "select l.*, %s from l %s join r %s".formatted(place.formatted("l.rowid"), how, on);
      case RIGHT_SEMI, RIGHT_ANTI ->
          "select r.*, %s from r %s join l %s"
              .formatted(place.formatted("r.rowid"), how.name().substring(6), on);
      default ->
          "select coalesce(l.a, r.a) as a, coalesce(l.b, r.b) as b, x, y, %s from l %s join r %s"
              .formatted(place.formatted("l.rowid nulls last, r.rowid"), how, on);
    };
  }

  /** Each slice of the rows is added, or merged from another group-by, or follows a restart. */
  private GroupBy groupedInSteps(Frame rows, List<String> keys, Aggregate... aggregates)
      throws IOException {
    GroupBy groups = batches.own(GroupBy.create(batches.device, rows.type(), keys, aggregates));
    for (Frame batch : randomSlices(rows)) {
      int step = random.nextInt(6);
      if (step == 0) {
        var stored = new ByteArrayOutputStream();
        groups.writeTo(stored);
        groups =
            batches.own(
                GroupBy.readFrom(batches.device, new ByteArrayInputStream(stored.toByteArray())));
      }
      if (step == 1) {
        GroupBy other = batches.own(GroupBy.create(Device.cpu(), rows.type(), keys, aggregates));
        other.add(batch);
        groups.merge(other);
      } else {
        groups.add(batch);
      }
    }
    return groups;
  }

  /** All rows in their order, in slices that may be empty. */
  private List<Frame> randomSlices(Frame rows) {
    List<Frame> slices = new ArrayList<>();
    for (long from = 0; from < rows.length(); from += slices.get(slices.size() - 1).length()) {
      slices.add(
          rows.slice(from, Math.min(random.nextLong(rows.length() / 5), rows.length() - from)));
    }
    return slices;
  }

  /** Gives DuckDB a table of these vectors, and returns a view of them. */
  private Frame table(String name, FieldVector... vectors) throws Exception {
    load(name, VectorSchemaRoot.of(vectors));
    return batches.view(vectors);
  }

  private void load(String name, VectorSchemaRoot batch) throws Exception {
    var bytes = new ByteArrayOutputStream();
    try (var writer = new ArrowStreamWriter(batch, null, bytes)) {
      writer.writeBatch();
    }
    try (var reader =
            new ArrowStreamReader(
                new ByteArrayInputStream(bytes.toByteArray()), batches.allocator);
        var stream = ArrowArrayStream.allocateNew(batches.allocator);
        Statement statement = duckDb.createStatement()) {
      Data.exportArrayStream(batches.allocator, reader, stream);
      duckDb.unwrap(DuckDBConnection.class).registerArrowStream("stream", stream);
      statement.execute("create or replace table %s as from stream".formatted(name));
    }
  }

  /** Pairs the rows by these columns, and compares all others. */
  private void assertSame(String query, Frame ours, List<String> pairedBy) throws Exception {
    load("ours", batches.toArrow(ours));
    Stream<String> equal =
        ours.names().stream()
            .map(
                name -> {
                  String close =
                      "abs(a.$ - b.$) <= 1e-9 * greatest(abs(b.$), 1) and not isnan(a.$ + b.$)";
                  boolean isRounded =
                      ours.column(name).type() == DataType.DOUBLE && !pairedBy.contains(name);
                  return ("(a.$ is not distinct from b.$" + (isRounded ? " or " + close : "") + ")")
                      .replace("$", '"' + name + '"');
                });
    String counts =
        "with theirs as (%s) select (select count(*) from theirs), (select count(*) from theirs b"
            + " semi join ours a on %s)";
    try (Statement statement = duckDb.createStatement();
        ResultSet result =
            statement.executeQuery(counts.formatted(query, equal.collect(joining(" and "))))) {
      result.next();
      assertEquals(result.getLong(1), ours.length(), query);
      assertEquals(result.getLong(1), result.getLong(2), query);
    }
  }
}
