package jcuhash.tests.operators;

import static jcuhash.DataType.LONG;
import static jcuhash.DataType.SHORT;
import static jcuhash.DataType.STRING;
import static jcuhash.tests.fixtures.Refusals.assertClosed;
import static jcuhash.tests.fixtures.Refusals.assertFails;
import static jcuhash.tests.fixtures.Refusals.assertNamed;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.DeviceMemoryException;
import jcuhash.Frame;
import jcuhash.Join;
import jcuhash.JoinType;
import jcuhash.RowPairs;
import jcuhash.tests.fixtures.Cells;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the Java API adds to the core's join: names, types, errors, threads and lifetimes. */
class JoinTest {
  @AutoClose private final Scope scope = new Scope();
  private final Frame users =
      Frame.of("name", Column.of(new String[] {"Ada", "Bo", "Cy", "Di", "Ed"}))
          .with(
              "id",
              Column.of(new long[] {1, -1, (1L << 32) + 1, 1, 0})
                  .withNulls(new boolean[] {false, false, false, false, true}));
  private final Frame visits =
      Frame.of(
              "user",
              Column.of(new int[] {-1, 0, 1, 7})
                  .withNulls(new boolean[] {false, true, false, false}))
          .with("page", Column.of(new short[] {10, 11, 12, 13}));
  private final Join join = scope.own(Join.build(scope.device, users, "id"));

  @Test
  void eachTypeGivesItsRowsInOrder() {
    assertRows(JoinType.INNER, new int[] {0, 2, 2}, new int[] {1, 0, 3});
    assertRows(JoinType.LEFT, new int[] {0, 1, 2, 2, 3}, new int[] {1, -1, 0, 3, -1});
    assertRows(JoinType.FULL, new int[] {0, 1, 2, 2, 3, -1, -1}, new int[] {1, -1, 0, 3, -1, 2, 4});
    assertRows(JoinType.SEMI, new int[] {0, 2}, new int[] {-1, -1});
    assertRows(JoinType.ANTI, new int[] {1, 3}, new int[] {-1, -1});
  }

  @Test
  void aFullJoinGivesTheLeftKeysTheWiderType() {
    Frame joined = scope.own(join.probe(visits.slice(0, 1), JoinType.FULL, "user"));
    assertEquals(
        DataType.frame(List.of("user", "page", "name"), List.of(LONG, SHORT, STRING)),
        joined.type());
    assertEquals(Arrays.asList(-1L, 1L, (1L << 32) + 1, 1L, null), Cells.of(joined.column("user")));
    assertEquals(
        Arrays.asList((short) 10, null, null, null, null), Cells.of(joined.column("page")));
    assertEquals(List.of("Bo", "Ada", "Cy", "Di", "Ed"), Cells.of(joined.column("name")));
  }

  @Test
  void aCallThatNamesNoKeysUsesTheBuilds() {
    Frame kept = scope.own(join.probe(users, JoinType.ANTI));
    assertEquals(List.of(Arrays.asList("Ed", null)), Cells.of(kept));
    assertEquals(6, join.count(users, JoinType.INNER));
  }

  @Test
  void itKeepsACopyAndItsResultsOutliveIt() {
    int[] keys = {5};
    Join copying = Join.build(scope.device, Frame.of("key", Column.of(keys)), "key");
    keys[0] = 6;
    Frame left = Frame.of("key", Column.of(new int[] {6, 5}));
    RowPairs pairs = scope.own(copying.rows(left, JoinType.INNER));
    copying.close();
    assertArrayEquals(new int[] {1}, pairs.left().toArray());
    assertClosed(copying::bytes, () -> copying.count(left, JoinType.INNER));
  }

  @Test
  void threadsProbeAtOnce() {
    IntStream.range(0, 200).parallel().forEach(turn -> eachTypeGivesItsRowsInOrder());
  }

  @Test
  void anExplodingJoinIsRefusedWithItsRows() {
    Frame same = Frame.of("key", Column.of(new int[1 << 20]));
    Join itself = scope.own(Join.build(scope.device, same, "key"));
    assertEquals(1L << 32, itself.count(same.slice(0, 1 << 12), JoinType.INNER));
    assertFails(
        DeviceMemoryException.class,
        (1L << 40) + " rows",
        () -> itself.probe(same, JoinType.INNER));
    assertEquals(1 << 20, scope.own(itself.probe(same, JoinType.SEMI)).length());
  }

  @Test
  void wrongArgumentsAreNamed() {
    assertRefused(
        "\"name\" on the left, of type STRING, cannot be matched with the column \"id\"",
        () -> join.rows(users, JoinType.INNER, "name"));
    assertRefused("the name \"name\" is both", () -> join.probe(users, JoinType.LEFT));
    assertRefused("no column \"id\" among [user, page]", () -> join.count(visits, JoinType.INNER));
    assertRefused(
        "has 1 keys, and the left 2", () -> join.count(visits, JoinType.INNER, "user", "page"));
    assertRefused("1 to 64", () -> Join.build(scope.device, users));
    assertRefused("\"id\" comes twice", () -> Join.build(scope.device, users, "id", "id"));
    assertNamed("type", () -> join.probe(visits, null, "user"));
    assertNamed("left", () -> join.rows(null, JoinType.INNER));
  }

  private void assertRows(JoinType type, int[] left, int[] right) {
    assertEquals(left.length, join.count(visits, type, "user"));
    try (RowPairs pairs = join.rows(visits, type, "user")) {
      assertArrayEquals(left, pairs.left().toArray());
      assertArrayEquals(right, pairs.right().toArray());
    }
  }
}
