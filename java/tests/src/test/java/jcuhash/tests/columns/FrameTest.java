package jcuhash.tests.columns;

import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.DataType.STRING;
import static jcuhash.tests.fixtures.Refusals.assertClosed;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Frame;
import jcuhash.tests.fixtures.Cells;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FrameTest {
  @AutoClose private final Scope scope = new Scope();

  private final Column<int[]> days =
      Column.of(new int[] {1, 22, 0}).withNulls(new boolean[] {false, false, true});
  private final Frame visits =
      Frame.of("site", Column.of(new String[] {"a.org", null, "b"})).with("day", days);

  @Test
  void viewsRearrangeTheColumns() {
    Frame view = visits.rename("day", "Site").select("Site", "site").slice(1, 2);
    DataType<Frame> type = DataType.frame(List.of("Site", "site"), List.of(INT, STRING));
    assertEquals(type, view.type());
    assertEquals(type.hashCode(), view.type().hashCode());
    assertNotEquals(type, DataType.frame(List.of("a", "site"), List.of(INT, STRING)));
    assertEquals("FRAME(Site INT, site STRING)", type.toString());
    assertEquals(List.of(Arrays.asList(22, null), Arrays.asList(null, "b")), Cells.of(view));
    assertArrayEquals(new int[] {22, -1}, view.column("Site", INT).toArray(-1));
  }

  @Test
  void aWrongNameListsThoseThereAre() {
    assertRefused("no column \"Day\" among [site, day]", () -> visits.column("Day"));
    assertRefused("[site, day]", () -> visits.select("day", "day"));
    assertRefused("[site, day]", () -> visits.rename("day", "site"));
    assertRefused("\"day\" comes twice among [site, day", () -> visits.with("day", days));
    assertRefused("at least one", visits::select);
    assertRefused("is of type INT, not LONG", () -> visits.column("day", LONG));
    assertRefused("must have length 3, not 2", () -> visits.with("more", days.slice(0, 2)));
    assertRefused("a frame cannot hold", () -> visits.with("more", Column.of(visits)));
    assertRefused("cannot be null", () -> Column.of(visits).withNulls(new boolean[3]));
  }

  @Test
  void closingAViewClosesNothingElse() {
    Frame owned = visits.copyTo(scope.device);
    Column<?> day = owned.column("day");
    Frame view = owned.select("day");
    List.of(owned.column("day"), Column.of(owned)).forEach(Column::close);
    List.of(owned.slice(0, 1), Frame.of(Column.of(owned)), view.rename("day", "d"))
        .forEach(Frame::close);
    days.close();
    assertEquals(Cells.of(visits), Cells.of(owned));
    assertEquals(Cells.of(day), Cells.of(view.column("day")));

    Frame copy = Column.of(owned).toArray();
    Frame taken = scope.own(owned.take(Column.of(new int[] {0, -1})));
    owned.close();
    assertClosed(
        day::nulls, () -> view.column("day"), () -> owned.slice(0, 1), () -> Column.of(owned));
    assertEquals(Cells.of(visits), Cells.of(copy));
    assertEquals(List.of(List.of("a.org", 1), Arrays.asList(null, null)), Cells.of(taken));
  }

  @Test
  void itPrintsAsATable() {
    assertEquals(
        """
        site   | day
        STRING | INT
        a.org  | 1
        null   | 22
        b      | null
        (3 rows)\
        """,
        visits.toString());
    assertTrue(
        Frame.of("n", Column.of(new byte[99][2])).toString().endsWith("0x0000\n(20 of 99 rows)"));
  }
}
