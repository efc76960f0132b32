package jcuhash.tests.jvm;

import static jcuhash.Aggregate.count;
import static jcuhash.Aggregate.median;
import static jcuhash.DataType.LONG;
import static jcuhash.DataType.STRING;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Join;
import jcuhash.JoinType;
import jcuhash.Options;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class InterruptTest {
  private static final int ROWS = 6_000_000;

  /** A call may end before the interrupt arrives, but not so many times. */
  private static final int ATTEMPTS = 50;

  @AutoClose private final Scope scope = new Scope();
  private final long[] keys =
      LongStream.range(0, ROWS).map(row -> row * 0x9E3779B97F4A7C15L).toArray();

  @Test
  void aWriteStopsAndChangesNothing() throws Exception {
    BulkMap<long[], long[]> map = scope.map(LONG, LONG);
    long[] known = {keys[0], keys[ROWS - 1]};
    Runnable reset =
        () -> {
          map.clear();
          map.rehash(0);
          map.put(known, new long[] {7, 8});
        };
    cancel(reset, () -> map.put(keys, keys));
    assertEquals(2, map.size());
    assertArrayEquals(new long[] {7, 8}, map.get(known, -1));
    assertTrue(map.bytes() < 1 << 20, "it has given its growth back");
    assertEquals(ROWS - 2, map.put(keys, keys).added());
  }

  @Test
  void aFirstWriteOfOneLongBatchStops() throws Exception {
    assumeFalse(scope.device.isGpu(), "skipped: a GPU does this in one short step");
    Column<long[]> column = scope.own(Column.of(keys).copyTo(scope.device));
    BulkMap<long[], long[]> map = scope.map(LONG, LONG, Options.defaults().expectedSize(ROWS));
    cancel(map::clear, () -> map.put(column, column));
    assertEquals(0, map.size());
    assertFalse(map.contains(new long[] {keys[5]})[0]);
    assertEquals(ROWS, map.put(column, column).added());
  }

  @Test
  void aWriteOfTextStopsAndChangesNothing() throws Exception {
    String[] words = LongStream.range(0, ROWS / 4).mapToObj(Long::toString).toArray(String[]::new);
    var index = scope.index(STRING, Options.defaults());
    cancel(index::clear, () -> index.add(words));
    assertEquals(0, index.size());
  }

  @Test
  void aLookupAGroupByAndAJoinStop() throws Exception {
    BulkMap<long[], long[]> map = scope.map(LONG, LONG);
    map.put(keys, keys);
    cancel(() -> {}, () -> map.get(keys, 0));
    Frame rows = Frame.of("k", Column.of(keys));
    cancel(
        () -> {},
        () -> GroupBy.run(scope.device, rows, List.of("k"), count(), median("k")).close());
    Join join = scope.own(Join.build(scope.device, rows, "k"));
    cancel(() -> {}, () -> join.probe(rows, JoinType.INNER).close());
  }

  @Test
  void storingStopsBetweenTwoWrites() {
    BulkMap<long[], long[]> map = scope.map(LONG, LONG);
    map.put(keys, keys);
    OutputStream interrupting =
        new OutputStream() {
          @Override
          public void write(int ignored) {
            Thread.currentThread().interrupt();
          }
        };
    assertThrows(CancellationException.class, () -> map.writeTo(interrupting));
    assertTrue(Thread.interrupted());
  }

  @Test
  void aFlagThatWasSetBeforeStopsNothingAndStays() throws Exception {
    BulkMap<long[], long[]> map = scope.map(LONG, LONG);
    Thread.currentThread().interrupt();
    try {
      assertEquals(ROWS, map.put(keys, keys).added());
      map.writeTo(OutputStream.nullOutputStream());
    } finally {
      assertTrue(Thread.interrupted());
    }
  }

  /** Interrupts the call once it is in native code, and asserts that it stops with its flag set. */
  private static void cancel(Runnable prepare, Runnable call) throws Exception {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      prepare.run();
      FutureTask<Boolean> wasCancelled =
          new FutureTask<>(
              () -> {
                try {
                  call.run();
                  return false;
                } catch (CancellationException expected) {
                  assertTrue(Thread.currentThread().isInterrupted());
                  return true;
                }
              });
      Thread caller = new Thread(wasCancelled);
      caller.start();
      while (!wasCancelled.isDone() && !isInTheLibrary(caller)) {
        Thread.onSpinWait();
      }
      caller.interrupt();
      if (wasCancelled.get()) {
        return;
      }
    }
    fail("the call always ran to its end");
  }

  private static boolean isInTheLibrary(Thread thread) {
    StackTraceElement[] stack = thread.getStackTrace();
    return stack.length > 0 && stack[0].getClassName().endsWith("Natives");
  }
}
