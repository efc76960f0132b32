package jcuhash.internal;

import java.io.IOException;

/**
 * The native side of {@code jcuhash.graph}, if {@link FeatureNatives#hasGraph()}. A method that
 * makes a graph returns its handle.
 */
public final class GraphNatives {
  private GraphNatives() {}

  public static native long fromEdges(Resource device, Operand from, Operand to);

  /**
   * Makes a reader of a graph file, for {@link Streams#read}.
   *
   * @param format the name of a constant or method of {@code GraphFormat}, or empty
   */
  public static native long openReader(
      Resource device, String fileName, String format, String sourceColumn, String targetColumn)
      throws IOException;

  public static native boolean hasNames(Resource graph);

  public static native String name(Resource graph, long vertex);

  public static native long vertexCount(Resource graph);

  public static native long edgeCount(Resource graph);

  /** Calls {@link #newIds} once it knows the set's size. */
  public static native long[] maximalIndependentSet(Resource graph);

  public static native void vertices(Resource graph, Operand out);

  public static native void edges(Resource graph, Operand from, Operand to);

  public static native void release(long graph);

  /** An array for a call to fill. */
  public static long[] newIds(long count) {
    if (count > Operand.MAX_ARRAY_LENGTH) {
      throw new IllegalStateException(count + " ids are too many for an array");
    }
    return new long[(int) count];
  }
}
