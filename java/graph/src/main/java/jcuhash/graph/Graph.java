package jcuhash.graph;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import jcuhash.Column;
import jcuhash.Device;
import jcuhash.internal.Access;
import jcuhash.internal.Call;
import jcuhash.internal.FeatureNatives;
import jcuhash.internal.GraphNatives;
import jcuhash.internal.Operand;
import jcuhash.internal.Resource;
import jcuhash.internal.Streams;

/**
 * An undirected graph on a device. It is built once and does not change.
 *
 * <p>A vertex's id is any {@code long}, and ids are ordered as signed numbers. Loops and repeated
 * edges are dropped, and an edge may be given in either direction or in both. A vertex counts even
 * if it has only a loop, or if a file's header declares it and no edge names it.
 *
 * <p>Every call waits for its work, and calls run side by side from any threads. Once the graph is
 * closed, they throw {@link IllegalStateException}. With a native library that was built without
 * the Cargo feature {@code graph}, making a graph throws {@link UnsupportedOperationException}.
 */
public final class Graph implements AutoCloseable {
  private final Resource graph;
  private final Device device;

  private Graph(long handle, Device device) {
    this.graph = Resource.owning(handle, GraphNatives::release, "Graph");
    this.device = device;
  }

  /**
   * {@return the graph of some edges} It keeps no reference to the arrays.
   *
   * @param device where it lives
   * @param from one end of each edge
   * @param to the other end of the edge in the same row
   * @throws IllegalArgumentException if the lengths differ
   */
  public static Graph fromEdges(Device device, long[] from, long[] to) {
    return fromEdges(
        device, Column.of(requireNonNull(from, "from")), Column.of(requireNonNull(to, "to")));
  }

  /**
   * {@return the graph of some edges} It keeps no reference to the columns, which may lie on the
   * host or on the device, in any mix.
   *
   * @param device where it lives
   * @param from one end of each edge
   * @param to the other end of the edge in the same row
   * @throws IllegalArgumentException if the lengths differ, or a column lies on another GPU
   * @throws IllegalStateException if a column is closed, or has more than 2^31 - 1 rows
   */
  public static Graph fromEdges(Device device, Column<long[]> from, Column<long[]> to) {
    Access access = Access.through(device);
    checkSupported();
    long handle =
        Call.get(
            requireNonNull(from, "from").length(),
            () ->
                GraphNatives.fromEdges(
                    access.resource(device), access.input(from, "from"), access.input(to, "to")));
    return new Graph(handle, device);
  }

  /**
   * {@return the graph that a file holds} It may be in any {@link GraphFormat}, plain or under
   * gzip. Its content tells which, and for METIS the ending {@code .graph} or {@code .metis}. Ids
   * stay as the file gives them, unless they are {@linkplain #hasNames() names}.
   *
   * @param device where it lives
   * @param file a file of any file system
   * @throws IOException if the file is damaged or in another format, or can be read in two ways;
   *     the message then says how to choose. What its file system throws, such as {@link
   *     java.nio.file.NoSuchFileException}, is passed on unchanged
   */
  public static Graph read(Device device, Path file) throws IOException {
    return read(device, file, GraphFormat.ANY);
  }

  /**
   * {@return the graph that a file in the given format holds} The file may be under gzip.
   *
   * @param device where it lives
   * @param file a file of any file system
   * @param format what the file is, whatever its name
   * @throws IOException if the file is damaged or in another format
   */
  public static Graph read(Device device, Path file, GraphFormat format) throws IOException {
    Resource target = Access.through(device).resource(device);
    requireNonNull(file, "file");
    requireNonNull(format, "format");
    checkSupported();
    try (InputStream in = Files.newInputStream(file)) {
      long reader =
          GraphNatives.openReader(
              target, file.toString(), format.name, format.sourceColumn, format.targetColumn);
      return new Graph(Streams.read(reader, in), device);
    }
  }

  /**
   * {@return whether it comes from an edge list whose ids are not all numbers} Then all its ids are
   * names, and its vertices are 0 to n - 1 in the order of their names' UTF-8 bytes.
   */
  public boolean hasNames() {
    return GraphNatives.hasNames(graph);
  }

  /**
   * {@return the names of some vertices, spelt as in the file}
   *
   * @param vertices such as those of {@link #maximalIndependentSet()}
   * @throws IllegalArgumentException if one of them is no vertex
   * @throws IllegalStateException if the graph has no names
   */
  public String[] names(long[] vertices) {
    requireNonNull(vertices, "vertices");
    if (!hasNames()) {
      throw new IllegalStateException("the graph has no names: its ids are numbers");
    }
    return Arrays.stream(vertices)
        .mapToObj(vertex -> GraphNatives.name(graph, vertex))
        .toArray(String[]::new);
  }

  /** {@return the number of vertices} */
  public long vertexCount() {
    return GraphNatives.vertexCount(graph);
  }

  /** {@return the number of edges, each counted once and without loops} */
  public long edgeCount() {
    return GraphNatives.edgeCount(graph);
  }

  /**
   * {@return the ids of a maximal independent set, ascending, in a new array} No edge joins two of
   * its vertices, and every other vertex has a neighbour in it. It need not be the largest such
   * set. It is the same on every run and device, and for any order and direction of the edges.
   *
   * @throws IllegalStateException if they are too many for an array
   */
  public long[] maximalIndependentSet() {
    return Call.get(0, () -> GraphNatives.maximalIndependentSet(graph));
  }

  /**
   * {@return the ids of all vertices, ascending, in a new array}
   *
   * @throws IllegalStateException if they are too many for an array
   */
  public long[] vertices() {
    long[] ids = GraphNatives.newIds(vertexCount());
    GraphNatives.vertices(graph, operandOf(ids));
    return ids;
  }

  /**
   * {@return each edge once, in new arrays}
   *
   * @throws IllegalStateException if they are too many for an array
   */
  public Edges edges() {
    long[] from = GraphNatives.newIds(edgeCount());
    long[] to = new long[from.length];
    GraphNatives.edges(graph, operandOf(from), operandOf(to));
    return new Edges(from, to);
  }

  /**
   * Frees the memory, once the calls in progress are done. It may be repeated, and may race with a
   * call. A graph that is dropped unclosed is freed after a garbage collection, with a warning.
   */
  @Override
  public void close() {
    graph.close();
  }

  @Override
  public String toString() {
    return "Graph[" + (graph.isClosed() ? "closed" : "on " + device) + "]";
  }

  private Operand operandOf(long[] ids) {
    return Access.through(device).input(Column.of(ids), "ids");
  }

  /** The library is loaded, since the caller has a device. */
  private static void checkSupported() {
    if (!FeatureNatives.hasGraph()) {
      throw new UnsupportedOperationException(
          "this libjcuhash has no graphs: build it with the Cargo feature \"graph\", which is on by"
              + " default");
    }
  }
}
