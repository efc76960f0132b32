package jcuhash.tests.columns;

import static jcuda.runtime.cudaMemcpyKind.cudaMemcpyHostToDevice;
import static jcuhash.DataType.LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import jcuda.Pointer;
import jcuda.runtime.JCuda;
import jcuhash.BulkMap;
import jcuhash.Column;
import jcuhash.Device;
import jcuhash.graph.Graph;
import jcuhash.tests.fixtures.Jvm;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Buffers whose memory another thread gives back. The tests are compiled for JDK 17. */
@Execution(CONCURRENT)
@Tag("slow")
class ArenaTest {
  /** Large enough that the C library unmaps it, so that a late read is a fault. */
  private static final int BYTES = 40 << 20;

  private record Shared(AutoCloseable arena, ByteBuffer bytes) {
    static Shared allocate() throws ReflectiveOperationException {
      Class<?> arenaClass = Class.forName("java.lang.foreign.Arena");
      Object arena = arenaClass.getMethod("ofShared").invoke(null);
      Object segment =
          arenaClass.getMethod("allocate", long.class, long.class).invoke(arena, BYTES, 8);
      Object bytes =
          Class.forName("java.lang.foreign.MemorySegment")
              .getMethod("asByteBuffer")
              .invoke(segment);
      return new Shared((AutoCloseable) arena, ((ByteBuffer) bytes).order(ByteOrder.nativeOrder()));
    }

    /** Whether it could be closed. */
    boolean tryClose() throws Exception {
      try {
        arena.close();
        return true;
      } catch (IllegalStateException inUse) {
        return false;
      }
    }
  }

  static final class CloseDuringCalls {
    public static void main(String[] args) throws Exception {
      Consumer<ByteBuffer> call = call(args[0]);
      // A close can fall between two calls, so this goes on until one has fallen within a call.
      int refusedCloses = 0;
      for (int round = 0; round < 100 && refusedCloses == 0; round++) {
        refusedCloses = closeDuring(call);
      }
      assertTrue(refusedCloses > 0);
      checkThatAFailedCallLetsGo();
      System.out.println("survived");
    }

    private static int closeDuring(Consumer<ByteBuffer> call) throws Exception {
      Shared shared = Shared.allocate();
      CountDownLatch warm = new CountDownLatch(1);
      CompletableFuture<?> calls =
          CompletableFuture.runAsync(
              () -> {
                call.accept(shared.bytes);
                warm.countDown();
                try {
                  call.accept(shared.bytes);
                } catch (IllegalStateException closedBefore) {
                  assertTrue(closedBefore.getMessage().contains("closed"));
                }
              });
      calls.whenComplete((result, failure) -> warm.countDown());
      warm.await();
      Thread.sleep(1);
      int refused = 0;
      for (; !shared.tryClose(); refused++) {
        Thread.sleep(1);
      }
      calls.get();
      assertThrows(IllegalStateException.class, () -> call.accept(shared.bytes));
      return refused;
    }

    private static void checkThatAFailedCallLetsGo() throws Exception {
      Shared open = Shared.allocate();
      Shared closed = Shared.allocate();
      closed.arena.close();
      try (var map = BulkMap.create(Device.best(), LONG, LONG)) {
        assertThrows(
            IllegalStateException.class, () -> map.put(longs(open.bytes), longs(closed.bytes)));
        assertEquals(0, map.size());
      }
      open.arena.close();
    }

    private static Consumer<ByteBuffer> call(String name) {
      Device device = Device.best();
      var map = BulkMap.create(device, LONG, LONG);
      map.increment(new long[] {0});
      Column<long[]> zeros = Column.of(new long[BYTES / Long.BYTES]);
      Pointer memory = new Pointer();
      JCuda.cudaMalloc(memory, BYTES);
      return switch (name) {
        case "input" -> bytes -> map.increment(longs(bytes));
        case "output" -> bytes -> map.get(zeros, 0, longs(bytes));
        case "copy" -> bytes -> longs(bytes).copyTo(device).close();
        case "graph" -> bytes -> Graph.fromEdges(device, longs(bytes), zeros).close();
        default ->
            bytes ->
                assertEquals(
                    0, JCuda.cudaMemcpy(memory, Pointer.to(bytes), BYTES, cudaMemcpyHostToDevice));
      };
    }

    private static Column<long[]> longs(ByteBuffer bytes) {
      return Column.of(bytes.asLongBuffer());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"input", "output", "copy", "graph", "cudaMemcpy"})
  void anArenaCannotBeClosedDuringACallNorUsedAfterIt(String call) {
    new Jvm()
        .recent()
        .variable("JCUHASH_LOG", "off")
        .run(CloseDuringCalls.class, call)
        .assertPrinted("survived");
  }
}
