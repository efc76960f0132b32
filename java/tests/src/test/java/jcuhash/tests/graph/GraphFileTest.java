package jcuhash.tests.graph;

import static jcuhash.tests.fixtures.Numbers.range;
import static jcuhash.tests.fixtures.Refusals.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import jcuhash.Device;
import jcuhash.graph.Graph;
import jcuhash.graph.GraphFormat;
import jcuhash.tests.fixtures.Jvm;
import jcuhash.tests.fixtures.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GraphFileTest {
  private static final String MATRIX_MARKET = "%%MatrixMarket matrix coordinate pattern general\n";

  /** Enough that every file takes several reads, and few enough edges to leave vertices alone. */
  private static final int VERTICES = 12_000;

  private static final int ROWS = 15_000;

  @AutoClose private final Scope scope = new Scope();
  @TempDir private Path folder;

  /** Asks for a set that the heap cannot hold, and then goes on with the graph. */
  static final class BeyondTheHeap {
    public static void main(String[] args) throws IOException {
      try (Graph graph = Graph.read(Device.best(), Path.of(args[0]))) {
        try {
          graph.maximalIndependentSet();
        } catch (OutOfMemoryError e) {
          System.out.println("out of memory, with edges: " + graph.edgeCount());
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"%d %d\n", "%d\t%d\r\n", "%d,%d\n"})
  void anEdgeListGivesTheGraphOfItsEdges(String line) throws IOException {
    GraphModel model = GraphModel.random(VERTICES, ROWS);
    long[] set = model.check(read("edges.txt", "# a comment\n" + lines(model, line)));
    assertArrayEquals(scope.own(model.build(scope.device)).maximalIndependentSet(), set);
  }

  @Test
  void matrixMarketCountsFromOne() throws IOException {
    GraphModel model = numberedFrom(1);
    String size = VERTICES + " " + VERTICES + " " + ROWS + "\n";
    model.check(read("matrix.mtx", MATRIX_MARKET + size + lines(model, "%d %d\n")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void egrCountsFromZero(boolean weighted) throws IOException {
    GraphModel model = numberedFrom(0);
    model.check(read(Files.write(folder.resolve("graph.egr"), egr(model, weighted))));
  }

  @Test
  void aFileMayBeUnderGzip() throws IOException {
    GraphModel model = numberedFrom(1);
    Path file = folder.resolve("roads.gr.gz");
    try (var out = new GZIPOutputStream(Files.newOutputStream(file))) {
      String text = "p sp " + VERTICES + " " + ROWS + "\n" + lines(model, "a %d %d 7\n");
      out.write(text.getBytes(StandardCharsets.US_ASCII));
    }
    model.check(read(file));
    model.check(scope.own(Graph.read(scope.device, file, GraphFormat.DIMACS)));
  }

  @Test
  void namesAreNumberedInTheOrderOfTheirBytes() throws IOException {
    // In UTF-16, the emoji would come before the last letter.
    Graph graph = read("friends.csv", "Source,Target\n😀,Ada\n\"Cole, D.\",Ada\n007,ｚ\n");
    assertTrue(graph.hasNames());
    assertArrayEquals(
        new String[] {"007", "Ada", "Cole, D.", "ｚ", "😀"}, graph.names(graph.vertices()));
    assertArrayEquals(new long[] {0, 1, 1}, graph.edges().from());
    assertArrayEquals(new long[] {3, 2, 4}, graph.edges().to());
    assertFails(IllegalArgumentException.class, "5 is no", () -> graph.names(new long[] {0, 5}));

    Graph numbered = read("edges.txt", "1 2\n");
    assertFalse(numbered.hasNames());
    assertFails(IllegalStateException.class, "no names", () -> numbered.names(new long[] {1}));
  }

  @Test
  void aFormatSettlesWhatIsAmbiguous() throws IOException {
    Path counted = Files.writeString(folder.resolve("a.txt"), "3 3\n2 3\n1 3\n1 2\n");
    assertFails(IOException.class, "pass `EDGE_LIST`", () -> read(counted));
    assertEquals(3, scope.own(Graph.read(scope.device, counted, GraphFormat.METIS)).edgeCount());
    assertEquals(
        3, scope.own(Graph.read(scope.device, counted, GraphFormat.EDGE_LIST)).edgeCount());
    for (GraphFormat format : List.of(GraphFormat.EGR, GraphFormat.MATRIX_MARKET)) {
      assertFails(IOException.class, "a.txt", () -> Graph.read(scope.device, counted, format));
    }

    Path people = Files.writeString(folder.resolve("b.csv"), "year,who,whom\n2020,Ada,Ben\n");
    assertFails(IOException.class, "`edgeList`", () -> read(people));
    Graph graph = scope.own(Graph.read(scope.device, people, GraphFormat.edgeList("who", "whom")));
    assertArrayEquals(new String[] {"Ada", "Ben"}, graph.names(graph.vertices()));
    assertFails(IllegalArgumentException.class, "who", () -> GraphFormat.edgeList("who", "who"));
  }

  @Test
  void aFileMayLieInAZipArchive() throws IOException {
    GraphModel model = numberedFrom(0);
    Path archive = folder.resolve("graphs.zip");
    try (FileSystem zip = FileSystems.newFileSystem(archive, Map.of("create", true))) {
      Files.write(zip.getPath("graph.egr"), egr(model, false));
    }
    try (FileSystem zip = FileSystems.newFileSystem(archive)) {
      model.check(read(zip.getPath("graph.egr")));
      assertThrows(NoSuchFileException.class, () -> read(zip.getPath("absent.egr")));
    }
  }

  @Test
  void declaredVerticesTakeNoMemory() throws IOException {
    long before = scope.device.bytesInUse();
    Graph graph = read(withOneEdge(2_000_000_000));
    assertEquals(2_000_000_000, graph.vertexCount());
    assertArrayEquals(new long[] {1}, graph.edges().from());
    assertArrayEquals(new long[] {2_000_000_000}, graph.edges().to());
    assertTrue(scope.device.bytesInUse() - before < 1 << 20);
  }

  @Test
  void moreVerticesThanAnArrayHoldsAreRefused() throws IOException {
    Graph graph = read(withOneEdge(Integer.MAX_VALUE));
    assertFails(IllegalStateException.class, "2147483647 ids are too many", graph::vertices);
    assertFails(IllegalStateException.class, "too many for an array", graph::maximalIndependentSet);
  }

  @Test
  void aSetBeyondTheHeapIsTheJvmsOwnError() throws IOException {
    new Jvm()
        .options("-Xmx32m")
        .run(BeyondTheHeap.class, withOneEdge(2_000_000_000).toString())
        .assertPrinted("out of memory, with edges: 1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "1 2\n3\n",
        "1 2\n3 4.5\n",
        "1 9223372036854775808\n",
        "c DIMACS\np sp 2 1\na 1 3 7\n",
        MATRIX_MARKET,
        MATRIX_MARKET + "3 3 2\n1 2\n",
        MATRIX_MARKET + "3 3 1\n1 4\n",
        MATRIX_MARKET + "3 3 1\n0 1\n"
      })
  void damagedTextIsRefusedWithTheFilesName(String text) {
    assertFails(IOException.class, "damaged", () -> read("damaged", text));
  }

  @Test
  void aDamagedEgrFileIsRefusedWithItsName() throws IOException {
    byte[] whole = egr(numberedFrom(0), false);
    byte[] strayNeighbour = whole.clone();
    strayNeighbour[whole.length - 1] = 1;
    for (byte[] bytes :
        new byte[][] {
          Arrays.copyOf(whole, 6),
          Arrays.copyOf(whole, whole.length - 4),
          Arrays.copyOf(whole, whole.length + 4),
          strayNeighbour
        }) {
      Path file = Files.write(folder.resolve("damaged.egr"), bytes);
      assertFails(IOException.class, "damaged.egr", () -> read(file));
    }
  }

  @Test
  void theFileSystemsExceptionsPassUnchanged() {
    Path absent = folder.resolve("absent.txt");
    assertFails(NoSuchFileException.class, absent.toString(), () -> read(absent));
    // A folder opens, and fails only once the native library reads it.
    IOException expected = assertThrows(IOException.class, () -> Files.readAllBytes(folder));
    assertEquals(
        expected.toString(), assertThrows(IOException.class, () -> read(folder)).toString());
  }

  private Graph read(Path file) throws IOException {
    return scope.own(Graph.read(scope.device, file));
  }

  private Graph read(String name, String text) throws IOException {
    return read(Files.writeString(folder.resolve(name), text));
  }

  private Path withOneEdge(int vertices) throws IOException {
    String text = MATRIX_MARKET + vertices + " " + vertices + " 1\n1 " + vertices + "\n";
    return Files.writeString(folder.resolve("sparse.mtx"), text);
  }

  /** Random edges among declared vertices, in ascending order of their first end. */
  private static GraphModel numberedFrom(long first) {
    Random random = new Random(first);
    long[] from = random.longs(ROWS, first, first + VERTICES).sorted().toArray();
    long[] to = random.longs(ROWS, first, first + VERTICES).toArray();
    return new GraphModel(from, to).declare(range(first, first + VERTICES));
  }

  private static String lines(GraphModel model, String format) {
    return IntStream.range(0, ROWS)
        .mapToObj(row -> String.format(Locale.ROOT, format, model.from[row], model.to[row]))
        .collect(Collectors.joining());
  }

  /** The two counts, each vertex's offset and the end, the neighbours, and perhaps the weights. */
  private static byte[] egr(GraphModel model, boolean weighted) {
    int numbers = 2 + VERTICES + 1 + (weighted ? 2 * ROWS : ROWS);
    ByteBuffer file = ByteBuffer.allocate(numbers * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    file.putInt(VERTICES).putInt(ROWS);
    for (int vertex = 0, row = 0; vertex <= VERTICES; vertex++) {
      while (row < ROWS && model.from[row] < vertex) {
        row++;
      }
      file.putInt(row);
    }
    Arrays.stream(model.to).forEach(neighbour -> file.putInt((int) neighbour));
    return file.array();
  }
}
