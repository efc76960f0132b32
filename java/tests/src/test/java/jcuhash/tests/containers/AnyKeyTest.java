package jcuhash.tests.containers;

import static jcuhash.DataType.BYTES;
import static jcuhash.DataType.DOUBLE;
import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.DataType.STRING;
import static jcuhash.DataType.UUIDS;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jcuhash.BulkMap;
import jcuhash.BulkMultimap;
import jcuhash.BulkSet;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Frame;
import jcuhash.Inserted;
import jcuhash.KeyIndex;
import jcuhash.Options;
import jcuhash.tests.fixtures.Cells;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** The containers with text, bytes, UUIDs and frames as keys, beside the JDK's maps. */
class AnyKeyTest {
  static final List<List<DataType<?>>> FIELDS =
      List.of(List.of(STRING), List.of(INT, INT), List.of(DOUBLE, BYTES), Cells.TYPES);

  @AutoClose private final Scope scope = new Scope();
  private final SplittableRandom random = new SplittableRandom(2);

  @ParameterizedTest
  @FieldSource("FIELDS")
  void framesAreKeys(List<DataType<?>> fields) throws IOException {
    DataType<Frame> type = named("stored", fields);
    BulkMap<Frame, long[]> counts = scope.map(type, LONG);
    KeyIndex<Frame> index = scope.index(type, Options.defaults());
    Map<List<Object>, Long> modelCounts = new HashMap<>();
    Map<List<Object>, Integer> modelIds = new HashMap<>();
    for (int rows : new int[] {3000, 0, 40_000, 100}) {
      int kinds = fields.size() > 2 ? 2 : 60;
      List<List<Object>> batch =
          Stream.generate(() -> fields.stream().map(f -> Cells.random(random, f, kinds)).toList())
              .limit(rows)
              .toList();
      List<List<Object>> keys = batch.stream().map(Cells::asKey).toList();
      Frame onHeap = Cells.frame(named("given", fields), batch);
      Frame frame = rows == 3000 ? scope.own(onHeap.copyTo(scope.device)) : onHeap;

      int[] ids = index.add(frame);
      assertArrayEquals(
          keys.stream()
              .mapToInt(key -> modelIds.computeIfAbsent(key, k -> modelIds.size()))
              .toArray(),
          ids);
      assertEquals(keys, Cells.of(index.keysOf(ids)));
      assertEquals(type, index.keysOf(ids).type());
      counts.increment(frame);
      keys.forEach(key -> modelCounts.merge(key, 1L, Long::sum));
      assertEquals(
          keys.stream().limit(rows / 100).filter(key -> modelCounts.remove(key) != null).count(),
          counts.remove(frame.slice(0, rows / 100)));
      assertArrayEquals(
          keys.stream().mapToLong(key -> modelCounts.getOrDefault(key, -1L)).toArray(),
          counts.get(frame, -1));
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    counts.writeTo(out);
    DataType<Frame> renamed = named("read", fields);
    var in = new ByteArrayInputStream(out.toByteArray());
    var entries = scope.own(scope.own(BulkMap.readFrom(scope.device, renamed, LONG, in)).entries());
    assertEquals(renamed, entries.keys().type());
    List<List<Object>> keys = Cells.of(Frame.of(entries.keys()));
    assertEquals(modelCounts.size(), keys.size());
    assertArrayEquals(
        keys.stream().mapToLong(modelCounts::get).toArray(), entries.values().toArray());
  }

  @Test
  void textBytesAndUuidsAreKeys() {
    String[] words = {"", "\0", "a", "a\0", null, "a", "twenty bytes of text", null};
    KeyIndex<String[]> index = scope.index(STRING, Options.defaults());
    assertArrayEquals(new int[] {0, 1, 2, 3, 4, 2, 5, 4}, index.add(words));
    assertArrayEquals(words, index.keysOf(index.idsOf(words)));
    assertRefused("keys().take(ids)", () -> index.keysOf(Column.of(new int[8]), Column.of(words)));
    assertRefused("the id 6 is unknown", () -> index.keysOf(new int[] {6}));

    byte[][] bytes = {{}, null, {-1}, {}};
    var multimap =
        scope.own(
            BulkMultimap.build(scope.device, Column.of(bytes), Column.of(new int[] {1, 2, 3, 4})));
    assertArrayEquals(new int[] {2, 1, 1, 2}, multimap.count(bytes));
    assertArrayEquals(
        new int[] {2, 1, 4},
        scope.own(multimap.getAll(Column.of(new byte[][] {null, {}}))).values().toArray());

    UUID[] uuids = {new UUID(0, 1), new UUID(1, 0), null, new UUID(0, 0), new UUID(0, 1)};
    KeyIndex<UUID[]> byUuid = scope.index(UUIDS, Options.defaults());
    UUID[] back = new UUID[5];
    byUuid.keysOf(Column.of(byUuid.add(uuids)), Column.of(back));
    assertArrayEquals(uuids, back);
    assertEquals(4, byUuid.size());
  }

  @Test
  void fieldsMatchByPositionAndExactType() {
    Frame ints = Frame.of("a", Column.of(new int[1])).with("b", Column.of(new int[1]));
    BulkSet<Frame> set = scope.set(named("key", List.of(INT, LONG)), Options.defaults());
    assertRefused("of type FRAME(INT, LONG), not FRAME(INT, INT)", () -> set.add(ints));
    assertRefused(
        "1 to 64 fields, not 65", () -> scope.map(named("f", Collections.nCopies(65, INT)), INT));
    DataType<Frame> widest = named("f", Collections.nCopies(64, STRING));
    Frame row = Cells.frame(widest, List.of(Collections.nCopies(64, "a text that is long")));
    assertEquals(new Inserted(1, 0, 0), scope.set(widest, Options.defaults()).add(row));
  }

  @Test
  void plainIntegersAndValuesRefuseANull() {
    boolean[] nulls = {false, true};
    Column<int[]> numbers = Column.of(new int[2]).withNulls(nulls);
    BulkMap<int[], int[]> map = scope.map(INT, INT);
    assertRefused("row 1 of the keys is null", () -> map.increment(numbers));
    assertRefused("a frame of one column", () -> map.get(numbers, 0, Column.of(new int[2])));
    assertRefused("row 1 of the values is null", () -> map.put(Column.of(new int[2]), numbers));
    assertEquals(0, map.size());
    Frame frame = Frame.of("n", numbers);
    BulkSet<Frame> set = scope.set(frame.type(), Options.defaults());
    assertRefused("overlaps", () -> set.add(frame, nulls));
    assertEquals(2, set.add(frame).added());
  }

  private static DataType<Frame> named(String prefix, List<DataType<?>> fields) {
    return DataType.frame(
        IntStream.range(0, fields.size()).mapToObj(i -> prefix + i).toList(), fields);
  }
}
