package jcuhash.tests.columns;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static jcuhash.Aggregate.max;
import static jcuhash.Aggregate.sum;
import static jcuhash.DataType.DATE;
import static jcuhash.DataType.DOUBLE;
import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.DataType.decimal;
import static jcuhash.DataType.timestamp;
import static jcuhash.tests.fixtures.Refusals.assertClosed;
import static jcuhash.tests.fixtures.Refusals.assertFails;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Options;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Dates, timestamps and decimals that come from plain arrays. */
class TimesAndDecimalsTest {
  private static final DataType<long[]> INSTANT = timestamp(MICROSECONDS, "UTC");

  @AutoClose private final Scope scope = new Scope();

  @Test
  void aQueryNamesThemAndGivesThemBack() {
    Frame sales =
        Frame.of("day", Column.of(new int[] {19_000, 19_000}).as(DATE))
            .with("at", Column.of(new long[] {5, 9}).as(INSTANT))
            .with("price", Column.ofDecimals(new long[] {1999, -500}, 9, 2));
    Frame totals =
        scope.own(GroupBy.run(scope.device, sales, List.of("day"), max("at"), sum("price")));
    assertEquals(List.of(DATE, INSTANT, decimal(38, 2)), totals.type().types());
    assertArrayEquals(new int[] {19_000}, totals.column("day").as(INT).toArray());
    assertArrayEquals(new long[] {9}, totals.column("max(at)").as(LONG).toArray());
    assertArrayEquals(new long[] {1499}, totals.column("sum(price)").toUnscaledArray());
  }

  @Test
  void aViewSharesMemoryNullsAndLifetime() {
    Column<int[]> numbers = scope.own(Column.allocate(scope.device, INT, 4));
    Column<int[]> days = numbers.as(DATE);
    days.slice(1, 2).copyFrom(Column.of(new int[] {7, 8}).as(DATE));
    assertArrayEquals(new int[] {0, 7, 8, 0}, numbers.toArray());
    assertEquals(3, scope.set(DATE, Options.defaults()).add(days).added());
    Column<int[]> withNull = numbers.withNulls(new boolean[] {true, false, false, false}).as(DATE);
    assertArrayEquals(new int[] {-1, 7, 8, 0}, withNull.toArray(-1));
    Column<int[]> pairs = scope.own(days.copyTo(scope.device)).as(INT).asVectors(2);
    assertArrayEquals(new int[] {8, 0}, pairs.slice(1, 1).toArray());
    numbers.close();
    assertClosed(days::toArray);
  }

  @Test
  void aViewThatWouldChangeAMeaningIsRefused() {
    Column<long[]> longs = Column.of(new long[] {1});
    for (DataType<?> type : List.of(DATE, DOUBLE, INT, decimal(9, 2))) {
      assertRefused("LONG has no view as " + type, () -> longs.as(type));
    }
    assertRefused("no view as", () -> longs.as(INSTANT).as(timestamp(MILLISECONDS, "UTC")));
    assertRefused("not Days", () -> timestamp(DAYS, null));
    assertRefused("not 39 and 0", () -> decimal(39, 0));
    assertRefused("not 5 and 128", () -> Column.ofDecimals(new long[0], 5, 128));
  }

  @Test
  void unscaledValuesAreTheDecimals() {
    long[] unscaled = new SplittableRandom(3).longs(200_000).toArray();
    unscaled[5] = Long.MIN_VALUE;
    Column<BigDecimal[]> view = Column.ofDecimals(unscaled, 19, 3);
    Column<BigDecimal[]> copy = scope.own(view.copyTo(scope.device));
    assertArrayEquals(unscaled, copy.toUnscaledArray());
    assertArrayEquals(Arrays.copyOfRange(unscaled, 3, 2003), view.slice(3, 2000).toUnscaledArray());
    BigDecimal[] first = {
      BigDecimal.valueOf(unscaled[4], 3), BigDecimal.valueOf(Long.MIN_VALUE, 3)
    };
    assertArrayEquals(first, copy.slice(4, 2).toArray());
    assertArrayEquals(first, view.slice(4, 2).toArray());
    assertRefused("read-only", () -> view.copyFrom(copy));
  }

  @Test
  void whatDoesNotFitIsRefusedUnlessItIsNull() {
    Column<BigDecimal[]> prices = Column.ofDecimals(new long[] {999, -1000}, 3, 1);
    assertRefused("row 1 is -1000 unscaled", () -> prices.copyTo(scope.device));
    Column<BigDecimal[]> withNull = prices.withNulls(new boolean[] {false, true});
    assertArrayEquals(
        new BigDecimal[] {new BigDecimal("99.9"), null},
        scope.own(withNull.copyTo(scope.device)).toArray());
    assertFails(IllegalStateException.class, "1 of the rows are null", withNull::toUnscaledArray);
    assertRefused("of type INT", Column.of(new int[1])::toUnscaledArray);

    Frame large = Frame.of("n", Column.ofDecimals(new long[] {Long.MAX_VALUE, 1}, 19, 0));
    Frame total = scope.own(GroupBy.run(scope.device, large, List.of(), sum("n")));
    assertFails(
        ArithmeticException.class, "9223372036854775808", total.column("sum(n)")::toUnscaledArray);
  }
}
