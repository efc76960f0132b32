package jcuhash.tests.graph;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.NavigableSet;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.LongStream;
import jcuhash.Device;
import jcuhash.graph.Edges;
import jcuhash.graph.Graph;
import jcuhash.tests.fixtures.Numbers;

/** Edges as a caller gives them, and what a graph of them must answer. */
final class GraphModel {
  final long[] from;
  final long[] to;

  private final SortedMap<Long, NavigableSet<Long>> neighbours = new TreeMap<>();

  GraphModel(long[] from, long[] to) {
    this.from = from;
    this.to = to;
    declare(from).declare(to);
    for (int row = 0; row < from.length; row++) {
      if (from[row] != to[row]) {
        neighbours.get(from[row]).add(to[row]);
        neighbours.get(to[row]).add(from[row]);
      }
    }
  }

  /** Edges among ids that use all bits. Loops and repeats come by chance. */
  static GraphModel random(int vertices, int rows) {
    Random random = new Random(31L * vertices + rows);
    return new GraphModel(
        Numbers.keys(random, rows, vertices), Numbers.keys(random, rows, vertices));
  }

  /** Adds vertices, which need have no edge. */
  GraphModel declare(long... ids) {
    for (long id : ids) {
      neighbours.putIfAbsent(id, new TreeSet<>());
    }
    return this;
  }

  Graph build(Device device) {
    return Graph.fromEdges(device, from, to);
  }

  /** Checks all that the graph answers, and returns its set. */
  long[] check(Graph graph) {
    assertEquals(neighbours.size(), graph.vertexCount(), "vertices");
    assertArrayEquals(neighbours.keySet().stream().mapToLong(id -> id).toArray(), graph.vertices());
    checkEdges(graph);

    long[] set = graph.maximalIndependentSet();
    var chosen = new TreeSet<>(Arrays.stream(set).boxed().toList());
    // A set is independent and maximal if it is exactly the vertices without a neighbour in it.
    long[] withoutChosenNeighbour =
        neighbours.keySet().stream()
            .filter(id -> neighbours.get(id).stream().noneMatch(chosen::contains))
            .mapToLong(id -> id)
            .toArray();
    assertArrayEquals(withoutChosenNeighbour, set, "an ascending maximal independent set");
    return set;
  }

  private void checkEdges(Graph graph) {
    LongStream.Builder lower = LongStream.builder();
    LongStream.Builder higher = LongStream.builder();
    neighbours.forEach(
        (id, others) ->
            others
                .tailSet(id)
                .forEach(
                    other -> {
                      lower.add(id);
                      higher.add(other);
                    }));
    Edges edges = graph.edges();
    assertArrayEquals(lower.build().toArray(), edges.from(), "lower ends");
    assertArrayEquals(higher.build().toArray(), edges.to(), "higher ends");
    assertEquals(edges.from().length, graph.edgeCount(), "edges");
  }
}
