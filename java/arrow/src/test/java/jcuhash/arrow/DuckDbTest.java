package jcuhash.arrow;

import static java.util.stream.Collectors.joining;
import static jcuhash.Aggregate.count;
import static jcuhash.Aggregate.countDistinct;
import static jcuhash.Aggregate.first;
import static jcuhash.Aggregate.last;
import static jcuhash.Aggregate.max;
import static jcuhash.Aggregate.mean;
import static jcuhash.Aggregate.min;
import static jcuhash.Aggregate.stddev;
import static jcuhash.Aggregate.sum;
import static jcuhash.Aggregate.variance;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import jcuhash.Aggregate;
import jcuhash.Column;
import jcuhash.DataType;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/**
 * Group-by and join on random batches of every type, beside DuckDB. It gets the same input and our
 * result as Arrow streams, and compares that with its own.
 */
class DuckDbTest {
  private static final ArrowType INT = new ArrowType.Int(32, true);

  @AutoClose private final Batches batches = new Batches();
  @AutoClose private final Connection duckDb;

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
      GroupBy groups =
          batches.own(
              GroupBy.create(
                  batches.device,
                  rows.type(),
                  keys,
                  aggregates.keySet().toArray(Aggregate[]::new)));
      groups.add(rows.slice(0, 1001));
      groups.add(rows.slice(1001, 1999));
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
    Join join = batches.own(Join.build(batches.device, right, "a", "b"));
    for (JoinType how : JoinType.values()) {
      boolean leftOnly = how == JoinType.SEMI || how == JoinType.ANTI;
      String columns = leftOnly ? "a, b, x" : "a, b, x, y";
      String order = leftOnly ? "l.rowid" : "l.rowid nulls last, r.rowid";
      String query =
          "select %s, row_number() over (order by %s) - 1 as place from l %s join r using (a, b)"
              .formatted(columns, order, how);
      Frame joined = batches.own(join.probe(left, how));
      assertEquals(joined.length(), join.count(left, how));
      assertSame(
          query,
          joined.with("place", Column.of(LongStream.range(0, joined.length()).toArray())),
          List.of("place"));
    }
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
