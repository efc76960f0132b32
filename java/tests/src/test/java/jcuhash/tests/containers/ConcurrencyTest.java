package jcuhash.tests.containers;

import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.tests.fixtures.Numbers.range;
import static jcuhash.tests.fixtures.Refusals.assertClosed;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.KeyIndex;
import jcuhash.Options;
import jcuhash.tests.fixtures.Kind;
import jcuhash.tests.fixtures.Scope;
import jcuhash.tests.fixtures.Threads;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The Java API from several threads. */
class ConcurrencyTest {
  @AutoClose private final Scope scope = new Scope();

  @Test
  void readersSeeWholeWritesAndNoWriteIsLost() throws Exception {
    long[] keys = range(0, 5000);
    BulkMap<long[], long[]> map = scope.map(LONG, LONG);
    Runnable writer =
        () -> {
          for (int round = 0; round < 40; round++) {
            map.increment(keys);
            map.rehash(round % 2 * 20_000);
          }
        };
    Runnable reader =
        () -> {
          for (int round = 0; round < 80; round++) {
            assertEquals(1, Arrays.stream(map.get(keys, 0)).distinct().count());
          }
        };
    Threads.race(List.of(writer, writer, reader, reader));
    assertTrue(Arrays.stream(map.get(keys, 0)).allMatch(count -> count == 80));
  }

  @Test
  void threadsFillSlicesOfOneColumnWhileTheCollectorMovesTheirArrays() throws Exception {
    int rows = 600_000;
    int[] keys = IntStream.range(0, 3 * rows).toArray();
    BulkMap<int[], int[]> map = scope.map(INT, INT);
    map.put(keys, keys);
    for (Column<int[]> out :
        List.of(
            Column.of(new int[3 * rows]),
            scope.own(Column.allocate(scope.device, INT, 3 * rows)))) {
      List<Runnable> tasks = new ArrayList<>(List.of(System::gc));
      for (int from : new int[] {0, rows, 2 * rows}) {
        tasks.add(() -> map.get(Column.of(keys).slice(from, rows), -1, out.slice(from, rows)));
      }
      Threads.race(tasks);
      assertArrayEquals(keys, out.toArray());
    }
  }

  @ParameterizedTest
  @EnumSource
  void closeRacesWithCallsAndWithItself(Kind kind) throws Exception {
    long[] keys = range(0, 2000);
    for (int round = 0; round < 15; round++) {
      long before = scope.device.bytesInUse();
      Kind.Table table = kind.create(scope, Options.defaults(), keys);
      List<Object> answers = table.answers(keys);
      Runnable read = untilClosed(() -> assertEquals(answers, table.answers(keys)));
      Runnable write = untilClosed(() -> assertEquals(0, table.add(keys).added()));
      Runnable close =
          () -> {
            untilClosed(table::size, 200).run();
            table.close();
            assertClosed(table::size);
          };
      Threads.race(List.of(read, kind == Kind.MULTIMAP ? read : write, close, close));
      assertEquals(before, scope.device.bytesInUse());
    }
  }

  @Test
  void aColumnMayCloseDuringACall() throws Exception {
    long[] numbers = range(0, 50_000);
    BulkMap<long[], long[]> map = scope.map(LONG, LONG);
    map.put(numbers, numbers);
    for (int round = 0; round < 15; round++) {
      Column<long[]> keys = Column.of(numbers).copyTo(scope.device);
      Column<long[]> out = Column.allocate(scope.device, LONG, numbers.length);
      Runnable lookUp =
          () -> {
            map.get(keys, -1, out);
            assertArrayEquals(numbers, out.toArray());
          };
      Runnable close =
          () -> {
            untilClosed(keys::toArray, 3).run();
            keys.close();
            out.close();
          };
      Threads.race(List.of(untilClosed(lookUp), close, close));
    }
  }

  @Test
  void eachStepOfATablesLifeMayBeOnAnotherThread() throws Exception {
    List<KeyIndex<int[]>> made = new ArrayList<>();
    Threads.runElsewhere(() -> made.add(KeyIndex.create(scope.device, INT)));
    KeyIndex<int[]> index = made.get(0);
    Threads.runElsewhere(() -> index.add(new int[] {9, 8}));
    Threads.runElsewhere(() -> assertEquals(1, index.idsOf(new int[] {8})[0]));
    Threads.runElsewhere(index::close);
    assertClosed(index::size);
  }

  private static Runnable untilClosed(Runnable call) {
    return untilClosed(call, Long.MAX_VALUE);
  }

  private static Runnable untilClosed(Runnable call, long mostCalls) {
    return () -> {
      try {
        for (long calls = 0; calls < mostCalls; calls++) {
          call.run();
        }
      } catch (IllegalStateException e) {
        assertTrue(e.getMessage().endsWith("is closed"), e::toString);
      }
    };
  }
}
