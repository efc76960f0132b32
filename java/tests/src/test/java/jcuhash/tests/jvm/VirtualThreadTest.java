package jcuhash.tests.jvm;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static jcuhash.DataType.LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import jcuhash.BulkSet;
import jcuhash.Device;
import jcuhash.graph.Graph;
import jcuhash.tests.fixtures.Jvm;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** With a single carrier, a virtual thread that kept it while waiting would stop all others. */
@Execution(CONCURRENT)
@Tag("slow")
class VirtualThreadTest {
  /** Only a deadlock takes this long. */
  private static final long PATIENCE_SECONDS = 120;

  /** The tests are compiled for JDK 17. */
  private static <T> Future<T> onVirtualThread(Callable<T> task) throws Exception {
    Object executor = Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    return ((ExecutorService) executor).submit(task);
  }

  /** The set is far larger than the sockets' buffers, so each side waits for the other. */
  static final class SendASet {
    private static final int KEYS = 500_000;

    public static void main(String[] args) throws Exception {
      try (var set = BulkSet.create(Device.best(), LONG);
          ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
          Socket sender = new Socket(server.getInetAddress(), server.getLocalPort());
          Socket receiver = server.accept()) {
        sender.setSendBufferSize(1 << 16);
        receiver.setReceiveBufferSize(1 << 16);
        set.add(LongStream.range(0, KEYS).toArray());
        Future<Long> received = onVirtualThread(() -> receive(receiver.getInputStream()));
        Future<?> sent = onVirtualThread(() -> send(set, sender.getOutputStream()));
        assertEquals(KEYS, received.get(PATIENCE_SECONDS, TimeUnit.SECONDS));
        sent.get();
      }
      System.out.println("arrived");
    }

    private static long receive(InputStream in) throws IOException {
      try (var set = BulkSet.readFrom(Device.best(), LONG, in)) {
        return set.size();
      }
    }

    private static Object send(BulkSet<?> set, OutputStream out) throws IOException {
      set.writeTo(out);
      return set;
    }
  }

  /** The file is a socket, into which a second virtual thread writes. */
  static final class ReadAGraph {
    public static void main(String[] args) throws Exception {
      try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
          Socket sender = new Socket(server.getInetAddress(), server.getLocalPort());
          Socket receiver = server.accept()) {
        Path file = StreamFileSystem.file("edges.txt", receiver.getInputStream());
        Future<Long> edges = onVirtualThread(() -> countEdges(file));
        onVirtualThread(
            () -> {
              // Enough that the reader must have begun, and must wait in between.
              sender.getOutputStream().write("1 2\n2 3\n".repeat(2_000_000).getBytes(US_ASCII));
              sender.shutdownOutput();
              return sender;
            });
        assertEquals(2, edges.get(PATIENCE_SECONDS, TimeUnit.SECONDS));
      }
      System.out.println("arrived");
    }

    private static long countEdges(Path file) throws IOException {
      try (Graph graph = Graph.read(Device.best(), file)) {
        return graph.edgeCount();
      }
    }
  }

  /** A platform thread keeps the set busy. */
  static final class WaitForATurn {
    public static void main(String[] args) throws Exception {
      long[] keys = LongStream.range(0, 4_000_000).toArray();
      var set = BulkSet.create(Device.best(), LONG);
      var started = new CountDownLatch(1);
      var isOver = new AtomicBoolean();
      Future<?> writer =
          CompletableFuture.runAsync(
              () -> {
                while (!isOver.get()) {
                  set.add(keys);
                }
              });
      Future<?> reader =
          onVirtualThread(
              () -> {
                started.countDown();
                while (!isOver.get()) {
                  set.size();
                }
                return set;
              });
      started.await();
      // The reader never yields, so this gets the one carrier only while that waits.
      String outcome = onVirtualThread(() -> "made way").get(PATIENCE_SECONDS, TimeUnit.SECONDS);
      isOver.set(true);
      reader.get();
      writer.get();
      set.close();
      System.out.println(outcome);
    }
  }

  @Test
  void aThreadThatWaitsForItsTurnFreesItsCarrier() {
    withOneCarrier().run(WaitForATurn.class).assertPrinted("made way");
  }

  @Test
  void aWriterAndAReaderTakeTurnsOnOneCarrier() {
    withOneCarrier().run(SendASet.class).assertPrinted("arrived");
  }

  @Test
  void aGraphFileWaitsForAnotherThreadOnItsCarrier() {
    withOneCarrier().run(ReadAGraph.class).assertPrinted("arrived");
  }

  private static Jvm withOneCarrier() {
    return new Jvm()
        .recent()
        .property("jdk.virtualThreadScheduler.parallelism", 1)
        .property("jdk.virtualThreadScheduler.maxPoolSize", 1);
  }
}
