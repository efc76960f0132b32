package jcuhash.tests.operators;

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
import static jcuhash.DataType.FLOAT;
import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.DataType.STRING;
import static jcuhash.tests.fixtures.Refusals.assertClosed;
import static jcuhash.tests.fixtures.Refusals.assertFails;
import static jcuhash.tests.fixtures.Refusals.assertNamed;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import jcuhash.Aggregate;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.tests.fixtures.Cells;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the Java API adds to the core's group-by: names, types, errors and lifetimes. */
class GroupByTest {
  private static final List<String> BY_CITY = List.of("city");

  @AutoClose private final Scope scope = new Scope();
  private final Frame sales =
      Frame.of("city", Column.of(new String[] {"Oslo", null, "Oslo", null, "Rome"}))
          .with(
              "amount",
              Column.of(new int[] {1_100_000_000, 2, 1_100_000_000, 0, 9})
                  .withNulls(new boolean[] {false, false, false, true, true}))
          .with("price", Column.of(new float[] {Float.NaN, 1, 4.5f, 2, 3}));

  @Test
  void theResultHasTheKeysAndThenTheAggregates() {
    Frame totals =
        run(
            sales,
            BY_CITY,
            sum("amount"),
            count(),
            count("amount").as("n"),
            min("price"),
            max("price"),
            last("amount"));
    assertEquals(
        DataType.frame(
            List.of(
                "city", "sum(amount)", "count", "n", "min(price)", "max(price)", "last(amount)"),
            List.of(STRING, LONG, LONG, LONG, FLOAT, FLOAT, INT)),
        totals.type());
    assertEquals(
        Set.of(
            row("Oslo", 2_200_000_000L, 2L, 2L, 4.5f, Float.NaN, 1_100_000_000),
            row(null, 2L, 2L, 1L, 1f, 2f, 2),
            row("Rome", null, 1L, 0L, 3f, 3f, null)),
        rows(totals));
  }

  @Test
  void withoutKeysThereIsOneRowAndWithoutAggregatesTheDistinctKeys() {
    assertEquals(Set.of(row(5L)), rows(run(sales, List.of(), count())));
    assertEquals(
        Set.of(row(0L, null, 0L)),
        rows(run(sales.slice(0, 0), List.of(), count(), mean("price"), countDistinct("city"))));
    assertEquals(Set.of(row("Oslo"), row("Rome"), row((Object) null)), rows(run(sales, BY_CITY)));
    GroupBy rows = scope.own(GroupBy.create(scope.device, sales.type(), List.of(), count()));
    rows.add(sales.select("price"));
    assertEquals(Set.of(row(5L)), rows(scope.own(rows.result())));
  }

  @Test
  void batchesAreMatchedByNameAndExactType() {
    GroupBy groups =
        scope.own(
            GroupBy.create(
                scope.device, sales.type(), BY_CITY, first("price"), variance("amount")));
    groups.add(sales.slice(1, 2).select("price", "amount", "city"));
    Frame early = scope.own(groups.result());
    assertRefused("no column \"amount\"", () -> groups.add(sales.select("city", "price")));
    assertRefused(
        "\"amount\" is of type FLOAT, not INT",
        () -> groups.add(sales.rename("amount", "x").with("amount", sales.column("price"))));
    groups.add(scope.own(sales.copyTo(scope.device)));

    assertEquals(3, groups.size());
    assertTrue(groups.bytes() > 0);
    assertEquals(
        Set.of(row("Oslo", 4.5f, 0.0), row(null, 1f, 0.0), row("Rome", 3f, null)),
        rows(scope.own(groups.result())));
    groups.close();
    assertEquals(Set.of(row("Oslo", 4.5f, null), row(null, 1f, null)), rows(early));
    assertClosed(groups::size, groups::result, () -> groups.add(sales));
  }

  @Test
  void aBatchWithARefusedRowChangesNothing() {
    String[] words = new String[400_000];
    Arrays.setAll(words, row -> "word " + row % 1000);
    Frame batch = Frame.of("word", Column.of(words));
    GroupBy counts =
        scope.own(GroupBy.create(Device.cpu(1), batch.type(), List.of("word"), count()));
    counts.add(batch.slice(0, 2));
    words[399_999] = "\ud800";
    assertRefused("row 399999", () -> counts.add(batch));
    assertEquals(Set.of(row("word 0", 1L), row("word 1", 1L)), rows(scope.own(counts.result())));
  }

  @Test
  void aSumThatDoesNotFitNamesItsColumn() {
    Frame large =
        Frame.of("key", Column.of(new int[2]))
            .with("cents", Column.of(new long[] {Long.MAX_VALUE, Long.MAX_VALUE}));
    assertFails(
        ArithmeticException.class, "\"cents\"", () -> run(large, List.of("key"), sum("cents")));
    assertEquals(Set.of(row(0, 0x1p63)), rows(run(large, List.of("key"), mean("cents"))));
  }

  @Test
  void varianceIsExactForLongsThatNoDoubleHolds() {
    long large = (1L << 62) + 1;
    Frame rows = Frame.of("nanos", Column.of(new long[] {large, large + 2, large + 4}));
    assertEquals(
        Set.of(row(4.0, 2.0)), rows(run(rows, List.of(), variance("nanos"), stddev("nanos"))));
  }

  @Test
  void aSumOfFlagsCountsThoseThatAreSet() {
    Frame flags = sales.with("paid", Column.of(new boolean[] {true, true, true, false, false}));
    assertEquals(
        Set.of(row("Oslo", 2L), row(null, 1L), row("Rome", 0L)),
        rows(run(flags, BY_CITY, sum("paid"))));
  }

  @Test
  void eachOfManyColumnsGetsItsOwnAggregate() {
    Frame wide = Frame.of("key", Column.of(new int[2]));
    Aggregate[] sums = new Aggregate[300];
    List<Object> expected = new ArrayList<>(List.of(0));
    for (int i = 0; i < sums.length; i++) {
      wide = wide.with("c" + i, Column.of(new int[] {i, 1}));
      sums[i] = sum("c" + (sums.length - 1 - i));
      expected.add((long) sums.length - i);
    }
    assertEquals(Set.of(expected), rows(run(wide, List.of("key"), sums)));
  }

  @Test
  void wrongArgumentsAreNamed() {
    assertRefused("among [city, amount, price]", () -> run(sales, List.of("City")));
    assertRefused("\"count\" comes twice", () -> run(sales, BY_CITY, count(), count()));
    assertRefused("\"city\" comes twice", () -> run(sales, List.of("city", "city")));
    assertRefused("\"city\" is of type STRING", () -> run(sales, List.of(), stddev("city")));
    assertRefused("a key or an aggregate", () -> run(sales, List.of()));
    assertNamed("rows", () -> run(null, BY_CITY));
    assertNamed("keys", () -> run(sales, null));
    assertNamed("column", () -> sum(null));
  }

  @Test
  void quantilesAndCorrelationsAreNamedLikeTheirCalls() {
    Frame points =
        Frame.of("x", Column.of(new int[] {1, 2, 3, 10}))
            .with("y", Column.of(new long[] {8, 6, 4, -10}));
    Frame found = run(points, List.of(), median("x"), quantile("y", 0.75), correlation("x", "y"));
    assertEquals(List.of("median(x)", "quantile(y, 0.75)", "correlation(x, y)"), found.names());
    double[] numbers = Cells.of(found).get(0).stream().mapToDouble(cell -> (Double) cell).toArray();
    assertArrayEquals(new double[] {2.5, 6.5, -1}, numbers, 1e-12);
    assertRefused("from 0 to 1, not NaN", () -> quantile("x", Double.NaN));
    assertRefused(
        "\"city\" is of type STRING", () -> run(sales, List.of(), correlation("amount", "city")));
  }

  @Test
  void theLargestAndSmallestRowsAreWhole() {
    assertEquals(
        List.of(
            row("Oslo", 1_100_000_000, Float.NaN),
            row("Oslo", 1_100_000_000, 4.5f),
            row(null, 2, 1f)),
        Cells.of(scope.own(sales.largest(9, "amount"))));
    assertEquals(
        List.of(row(null, 2, 1f), row(null, null, 2f)),
        Cells.of(scope.own(scope.own(sales.copyTo(scope.device)).smallest(2, "price"))));
    assertRefused("k is negative", () -> sales.largest(-1, "price"));
    assertRefused("\"city\" is of type STRING", () -> sales.smallest(1, "city"));
    assertRefused("no column \"cost\"", () -> sales.smallest(1, "cost"));
  }

  private Frame run(Frame rows, List<String> keys, Aggregate... aggregates) {
    return scope.own(GroupBy.run(scope.device, rows, keys, aggregates));
  }

  private static List<Object> row(Object... cells) {
    return Arrays.asList(cells);
  }

  private static Set<List<Object>> rows(Frame frame) {
    Set<List<Object>> rows = new HashSet<>(Cells.of(frame));
    assertEquals(frame.length(), rows.size());
    return rows;
  }
}
