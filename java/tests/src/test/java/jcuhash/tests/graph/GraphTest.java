package jcuhash.tests.graph;

import static jcuhash.DataType.INT;
import static jcuhash.DataType.LONG;
import static jcuhash.tests.fixtures.Numbers.range;
import static jcuhash.tests.fixtures.Refusals.assertClosed;
import static jcuhash.tests.fixtures.Refusals.assertNamed;
import static jcuhash.tests.fixtures.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import jcuhash.Column;
import jcuhash.Device;
import jcuhash.graph.Edges;
import jcuhash.graph.Graph;
import jcuhash.tests.fixtures.Jvm;
import jcuhash.tests.fixtures.Place;
import jcuhash.tests.fixtures.Scope;
import jcuhash.tests.fixtures.Threads;
import jcuhash.tests.fixtures.Workbench;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class GraphTest {
  @AutoClose private final Scope scope = new Scope();

  /** Closes one graph, drops another, and waits until the memory is free. */
  static final class Forgetful {
    public static void main(String[] args) throws InterruptedException {
      Device device = Device.best();
      Graph.fromEdges(device, new long[] {1}, new long[] {2}).close();
      Graph.fromEdges(device, new long[] {1}, new long[] {2});
      while (device.bytesInUse() > 0) {
        System.gc();
        Thread.sleep(10);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"1, 3", "2, 1", "7, 12", "40, 3000", "1000, 400", "1000, 5000", "30000, 70000"})
  void aRandomGraphFollowsTheModelAndEqualsTheCpus(int vertices, int rows) {
    GraphModel model = GraphModel.random(vertices, rows);
    Graph graph = scope.own(model.build(scope.device));
    long[] set = model.check(graph);
    assertArrayEquals(set, graph.maximalIndependentSet());
    for (Device cpu : List.of(Device.cpu(), Device.cpu(1))) {
      assertArrayEquals(set, scope.own(model.build(cpu)).maximalIndependentSet());
    }
  }

  @Test
  void anyLongIsAnId() {
    long[] from = {Long.MIN_VALUE, -1, 0, Long.MAX_VALUE, 1L << 32, -2, 0xFFFFFFFFL};
    long[] to = {-1, 0, Long.MAX_VALUE, Long.MIN_VALUE, 0, Long.MIN_VALUE + 1, -1};
    check(from, to);
  }

  @Test
  void theOrderAndDirectionOfEdgesDoNotMatter() {
    GraphModel model = GraphModel.random(2000, 6000);
    long[] set = check(model.from, model.to);
    assertArrayEquals(set, check(model.to, model.from));
    assertArrayEquals(set, check(join(model.from, model.to), join(model.to, model.from)));
    assertArrayEquals(set, check(shuffled(model.from), shuffled(model.to)));
  }

  @Test
  void loopsAndRepeatsAreDroppedButTheirVerticesStay() {
    Graph graph = build(new long[] {5, 7, 7, 9, 5, 5}, new long[] {7, 5, 7, 9, 7, 5});
    assertArrayEquals(new long[] {5, 7, 9}, graph.vertices());
    assertEquals(1, graph.edgeCount());
    long[] set = graph.maximalIndependentSet();
    assertEquals(2, set.length);
    assertEquals(9, set[1]);
  }

  @Test
  void withoutEdgesEveryVertexIsInTheSet() {
    assertArrayEquals(new long[0], check(new long[0], new long[0]));
    assertArrayEquals(range(-3, 3), check(range(-3, 3), range(-3, 3)));
  }

  @Test
  void aLongPathAndALargeStar() {
    check(range(0, 20_000), range(1, 20_001));
    assertArrayEquals(range(1, 20_001), check(new long[20_000], range(1, 20_001)));
  }

  @ParameterizedTest
  @EnumSource
  void columnsMayLieAnywhere(Place place) {
    GraphModel model = GraphModel.random(100, 300);
    long[] set = check(model.from, model.to);
    for (Place other : List.of(place, Place.ARRAY, Place.DEVICE)) {
      Column<long[]> from = place.column(scope, LONG, model.from);
      Column<long[]> to = other.column(scope, LONG, model.to);
      Graph graph = scope.own(Graph.fromEdges(scope.device, from, to));
      assertArrayEquals(model.from, from.toArray());
      assertArrayEquals(model.to, to.toArray());
      from.close();
      to.close();
      assertArrayEquals(set, model.check(graph));
    }
  }

  @Test
  void noArrayIsSharedWithTheGraph() {
    GraphModel model = GraphModel.random(50, 100);
    long[] from = model.from.clone();
    Graph graph = build(from, model.to);
    Edges edges = graph.edges();
    for (long[] array :
        List.of(from, edges.from(), edges.to(), graph.vertices(), graph.maximalIndependentSet())) {
      Arrays.fill(array, 3);
    }
    model.check(graph);
  }

  @Test
  @SuppressWarnings("unchecked")
  void unequalLengthsAndOtherTypesAreRefused() {
    assertRefused("3", () -> build(new long[2], new long[3]));
    Column<long[]> longs = Column.of(new long[2]);
    Column<long[]> ints = (Column<long[]>) (Column<?>) Place.ARRAY.column(scope, INT, 1, 2);
    assertRefused("from", () -> Graph.fromEdges(scope.device, ints, longs));
    assertRefused("to", () -> Graph.fromEdges(scope.device, longs, ints));
  }

  @Test
  void aGraphOnTheCpuRefusesAColumnOnAGpu() {
    Workbench.assumeGpu();
    Column<long[]> ids = Place.DEVICE.column(scope, LONG, 1);
    assertRefused("lies on", () -> Graph.fromEdges(Device.cpu(), ids, ids));
  }

  @Test
  void aNullArgumentIsNamed() {
    long[] ids = {1};
    Column<long[]> column = Column.of(ids);
    assertNamed(
        "device",
        () -> Graph.fromEdges(null, ids, ids),
        () -> Graph.fromEdges(null, column, column),
        () -> Graph.read(null, Path.of("absent")));
    assertNamed(
        "from",
        () -> Graph.fromEdges(scope.device, null, ids),
        () -> Graph.fromEdges(scope.device, null, column));
    assertNamed(
        "to",
        () -> Graph.fromEdges(scope.device, ids, null),
        () -> Graph.fromEdges(scope.device, column, null));
    assertNamed("file", () -> Graph.read(scope.device, null));
  }

  @Test
  void aClosedColumnIsRefused() {
    Column<long[]> open = Column.of(new long[1]);
    Column<long[]> closed = Place.DEVICE.column(scope, LONG, 1);
    closed.close();
    assertClosed(
        () -> Graph.fromEdges(scope.device, closed, open),
        () -> Graph.fromEdges(scope.device, open, closed));
  }

  @Test
  void closingFreesTheMemoryAndMayBeRepeated() {
    long before = scope.device.bytesInUse();
    Graph graph = build(range(0, 1000), range(1, 1001));
    long held = scope.device.bytesInUse();
    assertTrue(held > before);
    assertEquals("Graph[on " + scope.device + "]", graph.toString());
    graph.maximalIndependentSet();
    Edges edges = graph.edges();
    assertEquals(held, scope.device.bytesInUse());

    graph.close();
    graph.close();
    assertEquals(before, scope.device.bytesInUse());
    assertClosed(
        graph::vertexCount,
        graph::edgeCount,
        graph::maximalIndependentSet,
        graph::vertices,
        graph::edges);
    assertEquals("Graph[closed]", graph.toString());
    assertArrayEquals(range(1, 1001), edges.to());
  }

  @Test
  void threadsShareAGraph() throws Exception {
    GraphModel model = GraphModel.random(2000, 6000);
    long[] set = check(model.from, model.to);
    Graph graph = scope.own(model.build(scope.device));
    Threads.race(Collections.nCopies(4, () -> assertArrayEquals(set, model.check(graph))));
  }

  @Test
  void closingMayRaceWithCalls() throws Exception {
    GraphModel model = GraphModel.random(2000, 6000);
    long[] set = check(model.from, model.to);
    for (int round = 0; round < 20; round++) {
      Graph graph = model.build(scope.device);
      Runnable callUntilClosed =
          () ->
              assertClosed(
                  () -> {
                    while (true) {
                      assertArrayEquals(set, graph.maximalIndependentSet());
                    }
                  });
      Threads.race(List.of(callUntilClosed, callUntilClosed, graph::close, graph::close));
    }
  }

  @Test
  void aGraphThatIsDroppedUnclosedIsFreedWithAWarning() {
    Jvm.Run run = new Jvm().run(Forgetful.class);
    run.assertMentions("a Graph was dropped without close()");
    assertEquals(1, run.output().lines().count(), run.output());
    assertEquals(0, run.status());
  }

  private Graph build(long[] from, long[] to) {
    return scope.own(Graph.fromEdges(scope.device, from, to));
  }

  /** Checks the graph of the edges against the model, and returns its set. */
  private long[] check(long[] from, long[] to) {
    return new GraphModel(from, to).check(build(from, to));
  }

  private static long[] join(long[] first, long[] second) {
    return LongStream.concat(Arrays.stream(first), Arrays.stream(second)).toArray();
  }

  /** Arrays of one length are shuffled alike. */
  private static long[] shuffled(long[] ids) {
    List<Long> list = new ArrayList<>(Arrays.stream(ids).boxed().toList());
    Collections.shuffle(list, new Random(1));
    return list.stream().mapToLong(id -> id).toArray();
  }
}
