import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Locale;
import jcuhash.Device;
import jcuhash.graph.Edges;
import jcuhash.graph.Graph;

/**
 * Finds a maximal independent set of the graph in a file, and checks it. The file may be in any
 * {@link jcuhash.graph.GraphFormat}. Run it with {@code make independent-set GRAPH=FILE}.
 */
public final class IndependentSet {
  private IndependentSet() {}

  public static void main(String[] args) {
    if (args.length != 1) {
      exit("usage: IndependentSet FILE (.egr, Matrix Market, METIS, DIMACS or an edge list)");
    }
    try {
      run(Path.of(args[0]));
    } catch (NoSuchFileException e) {
      exit(args[0] + ": no such file");
    } catch (FileSystemException e) {
      exit(e.toString());
    } catch (IOException e) {
      exit("Cannot read the graph: " + e.getMessage());
    } catch (IllegalStateException | OutOfMemoryError e) {
      exit("The graph is too large for this JVM: " + e.getMessage());
    }
  }

  private static void run(Path file) throws IOException {
    Device device = Device.best();
    long start = System.nanoTime();
    try (Graph graph = Graph.read(device, file)) {
      long read = System.nanoTime();
      long[] set = graph.maximalIndependentSet();
      long found = System.nanoTime();

      System.out.println("Device: " + device.name());
      System.out.printf(
          Locale.ROOT,
          "Graph: %d vertices and %d edges, read in %.1f ms%n",
          graph.vertexCount(),
          graph.edgeCount(),
          (read - start) / 1e6);
      System.out.printf(
          Locale.ROOT,
          "Independent set: %d vertices, found in %.1f ms%n",
          set.length,
          (found - read) / 1e6);
      check(set, graph.vertices(), graph.edges());
    }
    System.out.println("PASSED");
  }

  /** Both sets of bits go by a vertex's place in {@code vertices}. */
  private static void check(long[] set, long[] vertices, Edges edges) {
    BitSet chosen = new BitSet(vertices.length);
    for (long id : set) {
      chosen.set(placeOf(id, vertices));
    }
    if (chosen.cardinality() != set.length) {
      throw new AssertionError("the set holds a vertex twice");
    }

    BitSet covered = (BitSet) chosen.clone();
    for (int edge = 0; edge < edges.from().length; edge++) {
      int from = placeOf(edges.from()[edge], vertices);
      int to = placeOf(edges.to()[edge], vertices);
      if (chosen.get(from) && chosen.get(to)) {
        throw new AssertionError(
            "not independent: an edge joins " + vertices[from] + " and " + vertices[to]);
      }
      if (chosen.get(from) || chosen.get(to)) {
        covered.set(from);
        covered.set(to);
      }
    }
    int free = covered.nextClearBit(0);
    if (free < vertices.length) {
      throw new AssertionError("not maximal: " + vertices[free] + " could join the set");
    }
  }

  private static int placeOf(long id, long[] vertices) {
    int place = Arrays.binarySearch(vertices, id);
    if (place < 0) {
      throw new AssertionError(id + " is no vertex");
    }
    return place;
  }

  private static void exit(String message) {
    System.err.println(message);
    System.exit(1);
  }
}
