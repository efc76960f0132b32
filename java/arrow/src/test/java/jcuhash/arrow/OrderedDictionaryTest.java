package jcuhash.arrow;

import static jcuhash.Aggregate.count;
import static jcuhash.Aggregate.countDistinct;
import static jcuhash.Aggregate.first;
import static jcuhash.Aggregate.last;
import static jcuhash.Aggregate.max;
import static jcuhash.Aggregate.min;
import static jcuhash.Aggregate.sum;
import static jcuhash.arrow.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import jcuhash.Aggregate;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Join;
import jcuhash.JoinType;
import jcuhash.KeyIndex;
import jcuhash.Merge;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The values of an ordered dictionary are never ordered as if they were plain ones. */
class OrderedDictionaryTest {
  private static final DictionaryEncoding ORDERED =
      new DictionaryEncoding(1, true, new ArrowType.Int(8, true));

  @AutoClose private final Batches batches = new Batches();

  private final Frame levels = ordered(batches.text("values", "low", "medium", "high"));
  private final Frame plain = Frame.of("level", Column.of(new String[] {"low", "top"}));

  @Test
  void minAndMaxRefuseItByName() {
    assertRefusesExtremes(levels);
    assertRefused(
        "\"level\" comes from an ordered dictionary",
        () -> GroupBy.create(batches.device, levels.type(), List.of(), min("level")));
  }

  @Test
  void quantilesAndTheLargestRowsRefuseItToo() {
    String cause = "\"level\" comes from an ordered dictionary";
    assertRefused(cause, () -> batches.group(levels, List.of(), Aggregate.median("level")));
    assertRefused(cause, () -> levels.largest(1, "level"));
  }

  @Test
  void anUnorderedDictionaryGoesByItsValues() {
    VectorSchemaRoot batch =
        VectorSchemaRoot.of(batches.indexes("level", ORDERED.getIndexType(), 0, 1));
    DictionaryProvider values = Batches.dictionary(batches.text("values", "low", "high"));
    Frame view = batches.own(ArrowFrames.view(batch, values));
    assertEquals(List.of("high"), batches.lines(batches.group(view, List.of(), min("level"))));
  }

  @Test
  void inAllElseItHasItsValuesType() {
    assertEquals(plain.type(), levels.type());
    assertArrayEquals(
        new String[] {"low", "medium", "high"}, levels.column("level", DataType.STRING).toArray());
    assertEquals(1, batches.join(plain, "level").count(levels, JoinType.INNER));
    Frame picked =
        batches.group(levels, List.of(), first("level"), last("level"), countDistinct("level"));
    assertEquals(List.of("low high 3"), batches.lines(picked));
    assertRefused("size is not known", levels.column("level")::address);
  }

  @Test
  void viewsAndCopiesKeepTheOrder() {
    assertRefusesExtremes(levels.select("level").slice(1, 2));
    assertRefusesExtremes(levels.rename("level", "x").rename("x", "level"));
    assertRefusesExtremes(Frame.of("level", levels.column("level").withNulls(new boolean[3])));
    assertRefusesExtremes(Frame.of("level", levels.column("level", DataType.STRING)));
    assertRefusesExtremes(Column.of(levels).toArray());
    assertRefusesExtremes(batches.own(levels.copyTo(batches.device)));
    assertRefusesExtremes(batches.own(levels.take(Column.of(new int[] {2, 0}))));
    assertRefusesExtremes(batches.own(levels.filter(Column.of(new boolean[] {true, false, true}))));
  }

  @Test
  void joinsKeepTheOrder() {
    Column<int[]> ids = Column.of(new int[] {1, 2, 3});
    Join carrying = batches.join(levels.with("id", ids), "id");
    assertRefusesExtremes(batches.own(carrying.probe(Frame.of("id", ids), JoinType.LEFT)));
    assertRefusesExtremes(batches.own(batches.join(plain, "level").probe(levels, JoinType.SEMI)));
    assertRefusesExtremes(batches.own(batches.join(levels, "level").probe(plain, JoinType.FULL)));
  }

  @Test
  void groupBysAndContainersKeepTheOrder() {
    assertRefusesExtremes(batches.group(levels, List.of("level"), count()));
    assertRefusesExtremes(batches.group(levels, List.of(), first("level").as("level")));
    assertRefusesExtremes(batches.group(levels, List.of(), last("level").as("level")));
    KeyIndex<Frame> index = batches.own(KeyIndex.create(batches.device, levels.type()));
    assertRefusesExtremes(index.keysOf(index.add(levels)));
  }

  @Test
  void aLaterBatchMayBringTheOrder() {
    GroupBy least =
        batches.own(GroupBy.create(batches.device, plain.type(), List.of(), min("level")));
    least.add(plain);
    assertRefused("ordered dictionary", () -> least.add(levels));
    assertEquals(List.of("low"), batches.lines(batches.own(least.result())));

    GroupBy distinct = batches.own(GroupBy.create(batches.device, plain.type(), List.of("level")));
    distinct.add(levels);
    assertRefusesExtremes(batches.own(distinct.result()));
  }

  @Test
  void numbersKeepTheOrderButTheirCountsAndSumsHaveNone() {
    Frame numbers = Frame.of("values", Column.of(new long[] {30, 10, 20}));
    Frame sizes = ordered(batches.toArrow(numbers).getVector(0));
    assertRefusesExtremes(sizes);
    Frame totals = batches.group(sizes, List.of(), count("level").as("n"), sum("level").as("all"));
    assertEquals(
        List.of("3 60"), batches.lines(batches.group(totals, List.of(), max("n"), max("all"))));

    // This join changes the column's type, since only a decimal holds the keys of both sides.
    Frame unsigned = batches.view(batches.random("level", new ArrowType.Int(64, false), 2, 2));
    assertRefusesExtremes(batches.own(batches.join(unsigned, "level").probe(sizes, JoinType.FULL)));

    var map = batches.own(BulkMap.create(batches.device, DataType.INT, DataType.LONG));
    Column<long[]> values = sizes.column("level", DataType.LONG);
    assertRefused("ordered dictionary", () -> map.merge(Column.of(new int[3]), values, Merge.MAX));
    map.merge(Column.of(new int[3]), values, Merge.SUM);
    assertArrayEquals(new long[] {60}, map.get(new int[1], 0));
  }

  private void assertRefusesExtremes(Frame frame) {
    String cause = " is refused: the column \"level\" comes from an ordered dictionary";
    assertRefused("min" + cause, () -> batches.group(frame, List.of(), min("level")));
    assertRefused("max" + cause, () -> batches.group(frame, List.of("level"), max("level")));
  }

  /** A column "level" with each of three values once, in their dictionary's order. */
  private Frame ordered(FieldVector values) {
    VectorSchemaRoot batch = VectorSchemaRoot.of(batches.indexes("level", ORDERED, 0, 1, 2));
    return batches.own(ArrowFrames.view(batch, Batches.dictionary(values)));
  }
}
