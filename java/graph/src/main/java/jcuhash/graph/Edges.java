package jcuhash.graph;

/**
 * A copy of a graph's edges: each once, with the lower id first, in ascending order of that id and
 * then of the other. It outlives the graph and needs no closing. The arrays belong to the caller,
 * and each call returns the same one.
 */
public final class Edges {
  private final long[] from;
  private final long[] to;

  Edges(long[] from, long[] to) {
    this.from = from;
    this.to = to;
  }

  /** {@return the lower id of each edge} */
  public long[] from() {
    return from;
  }

  /** {@return the higher id of the edge in the same row} */
  public long[] to() {
    return to;
  }

  @Override
  public String toString() {
    return "Edges[length=" + from.length + "]";
  }
}
