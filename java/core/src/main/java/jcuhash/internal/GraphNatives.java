package jcuhash.internal;

import java.io.IOException;
import java.io.InputStream;

/**
 * The native side of {@code jcuhash.graph}, if {@link FeatureNatives#hasGraph()}. A method that
 * makes a graph returns its handle.
 */
public final class GraphNatives {
  private GraphNatives() {}

  public static native long fromEdges(Resource device, Batch from, Batch to);

  /** Reads the stream to its end, and leaves it open. */
  public static native long read(Resource device, String fileName, InputStream in)
      throws IOException;

  public static native long vertexCount(Resource graph);

  public static native long edgeCount(Resource graph);

  public static native long[] maximalIndependentSet(Resource graph);

  public static native long[] vertices(Resource graph);

  /** Stores two new arrays in {@code ends}: the lower ids, and then the higher ones. */
  public static native void edges(Resource graph, long[][] ends);

  public static native void release(long graph);
}
