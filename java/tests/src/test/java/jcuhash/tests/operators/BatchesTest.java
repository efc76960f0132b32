package jcuhash.tests.operators;

import static jcuhash.Aggregate.count;
import static jcuhash.Aggregate.last;
import static jcuhash.Aggregate.sum;
import static jcuhash.tests.fixtures.Refusals.assertClosed;
import static jcuhash.tests.fixtures.Refusals.assertFails;
import static jcuhash.tests.fixtures.Refusals.assertNamed;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import jcuhash.Aggregate;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Join;
import jcuhash.JoinType;
import jcuhash.tests.fixtures.Cells;
import jcuhash.tests.fixtures.Scope;
import jcuhash.tests.fixtures.Threads;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the Java API adds to the core's batches: names, types, errors, threads and lifetimes. */
class BatchesTest {
  @AutoClose private final Scope scope = new Scope();
  private final Frame sales =
      Frame.of("note", Column.of(new String[] {"a", "b", null}))
          .with("day", Column.of(new int[] {1, 2, 1}))
          .with("cents", Column.of(new long[] {5, 6, 7}));

  @Test
  void aBatchMayChangeOnceItIsAddedAndItsOwnCallRefusesABadRow() {
    int[] days = {3, 3};
    String[] notes = {"x", "y"};
    Frame batch = Frame.of("day", Column.of(days)).with("note", Column.of(notes));
    GroupBy groups = byDay(last("note"));
    groups.add(batch);
    days[0] = 4;
    notes[1] = "\ud800";
    assertRefused("row 1", () -> groups.add(batch));
    assertGroups(groups, List.of(3, "y"));
  }

  @Test
  void manyThreadsAddAndMergeInBothDirections() throws Exception {
    GroupBy groups = byDay(sum("cents"));
    Runnable adding = () -> Collections.nCopies(500, sales).forEach(groups::add);
    Threads.race(Collections.nCopies(4, adding));
    assertGroups(groups, List.of(1, 24_000L), List.of(2, 12_000L));

    GroupBy other = byDay(sum("cents"));
    Threads.race(List.of(() -> groups.merge(other), () -> other.merge(groups)));
    assertEquals(2, other.size());
  }

  @Test
  void aMergeTakesAnyDeviceAndRefusesOtherColumns() {
    GroupBy groups = byDay(sum("cents"));
    groups.add(sales);
    GroupBy copy = scope.own(groups.copyTo(Device.cpu()));
    groups.merge(copy);
    assertGroups(groups, List.of(1, 24L), List.of(2, 12L));
    assertGroups(copy, List.of(1, 12L), List.of(2, 6L));

    Frame renamed = sales.rename("cents", "pence");
    GroupBy other =
        scope.own(GroupBy.create(scope.device, renamed.type(), List.of("day"), sum("pence")));
    assertRefused("sum(pence)", () -> groups.merge(other));
    assertRefused("itself", () -> groups.merge(groups));
    assertNamed("other", () -> groups.merge(null));
    copy.close();
    assertClosed(() -> groups.merge(copy), () -> copy.merge(groups), () -> copy.drain("day", 0));
  }

  @Test
  void aDrainNamesItsKey() {
    GroupBy groups = byDay(count());
    groups.add(sales);
    assertRefused("\"cents\"", () -> groups.drain("cents", 2));
    assertEquals(List.of(List.of(1, 2L)), Cells.of(scope.own(groups.drain("day", 2))));
    assertGroups(groups, List.of(2, 1L));
  }

  @Test
  void theStoredFormKeepsTheNames() throws IOException {
    GroupBy groups = byDay(count("note").as("notes"), sum("cents"));
    groups.add(sales);
    GroupBy restored = stored(groups);
    restored.add(sales.select("cents", "note", "day"));
    restored.merge(groups);
    assertEquals(List.of("day", "notes", "sum(cents)"), scope.own(restored.result()).names());
    assertGroups(restored, List.of(1, 3L, 36L), List.of(2, 3L, 18L));

    GroupBy rows = scope.own(GroupBy.create(scope.device, sales.type(), List.of(), count()));
    rows.add(sales);
    GroupBy restoredRows = stored(rows);
    restoredRows.add(sales);
    assertGroups(restoredRows, List.of(6L));
    assertFails(
        IOException.class,
        "cut short",
        () -> GroupBy.readFrom(scope.device, new ByteArrayInputStream(new byte[0])));
  }

  @Test
  void aFullJoinInBatchesGivesEachRightRowOnce() {
    Join.Builder builder = scope.own(Join.builder(scope.device, ids(1).type(), "id"));
    builder.add(ids(1, 2));
    builder.add(ids(3).with("unused", Column.of(new long[1])));
    assertFails(IllegalStateException.class, "before the first rows", builder::nullsMatch);
    assertRefused("LONG", () -> builder.add(Frame.of("id", Column.of(new long[1]))));
    Join join = scope.own(builder.build());
    assertClosed(builder::build, () -> builder.add(ids(4)));

    Join.Probe probe = scope.own(join.probing(ids(1).type(), JoinType.FULL));
    join.close();
    List<Frame> results = List.of(probe.next(ids(1)), probe.next(ids(2)), probe.finish());
    results.forEach(scope::own);
    assertEquals(
        List.of(1, 2, 3), Cells.of(scope.own(Frame.concat(scope.device, results)).column("id")));
    assertFails(IllegalStateException.class, "finished", probe::finish);
    assertFails(IllegalStateException.class, "finished", () -> probe.next(ids(1)));
  }

  @Test
  void nullsMatchWhereTheBuilderSaysSo() {
    Frame left =
        Frame.of(
            "id", Column.of(new int[] {0, 0, 8}).withNulls(new boolean[] {false, true, false}));
    Join.Builder builder = scope.own(Join.builder(scope.device, left.type(), "id").nullsMatch());
    builder.add(left.slice(1, 2));
    Frame joined = scope.own(scope.own(builder.build()).probe(left, JoinType.INNER));
    assertEquals(Arrays.asList(null, 8), Cells.of(joined.column("id")));
  }

  @Test
  void aRightSemiJoinGivesAllRightColumnsWhateverTheLeftIsCalled() {
    Join join = scope.own(Join.build(scope.device, sales, "day"));
    Join.Probe probe = scope.own(join.probing(sales.type(), JoinType.RIGHT_SEMI));
    assertEquals(sales.type(), scope.own(probe.next(sales.slice(1, 1))).type());
    assertEquals(List.of(List.of("b", 2, 6L)), Cells.of(scope.own(probe.finish())));
    assertRefused("rename", () -> join.probing(sales.type(), JoinType.RIGHT));
  }

  @Test
  void partsHaveTheFramesTypeAndTogetherItsRows() {
    List<Frame> parts = sales.partition(5, "day");
    parts.forEach(scope::own);
    assertEquals(5, parts.size());
    Frame all = scope.own(Frame.concat(scope.device, parts));
    assertEquals(sales.type(), all.type());
    assertEquals(Set.copyOf(Cells.of(sales)), Set.copyOf(Cells.of(all)));
    assertRefused("not 0", () -> sales.partition(0, "day"));
    assertRefused("\"week\"", () -> sales.partition(2, "week"));
    assertRefused("at least one", () -> Frame.concat(scope.device, List.of()));
    assertRefused(
        "one type", () -> Frame.concat(scope.device, List.of(sales, sales.rename("day", "week"))));
    assertRefused("frame", () -> Join.builder(scope.device, uncheckedInt(), "id"));
  }

  @SuppressWarnings("unchecked")
  private static DataType<Frame> uncheckedInt() {
    return (DataType<Frame>) (DataType<?>) DataType.INT;
  }

  private static Frame ids(int... ids) {
    return Frame.of("id", Column.of(ids));
  }

  private GroupBy byDay(Aggregate... aggregates) {
    return scope.own(GroupBy.create(scope.device, sales.type(), List.of("day"), aggregates));
  }

  private GroupBy stored(GroupBy groups) throws IOException {
    var bytes = new ByteArrayOutputStream();
    groups.writeTo(bytes);
    return scope.own(GroupBy.readFrom(scope.device, new ByteArrayInputStream(bytes.toByteArray())));
  }

  private void assertGroups(GroupBy groups, List<?>... rows) {
    assertEquals(Set.of(rows), Set.copyOf(Cells.of(scope.own(groups.result()))));
  }
}
