package jcuhash.graph;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a graph file is, so that {@link Graph#read} need not guess. Each may be under gzip. */
@SuppressWarnings("exports") // Programs need not have JSpecify.
public final class GraphFormat {
  /** The binary form of the ECL graph codes, which counts its vertices from 0. */
  public static final GraphFormat EGR = new GraphFormat("EGR", "", "");

  /** Coordinates from 1. The banner may be missing, and the size may stand in a comment. */
  public static final GraphFormat MATRIX_MARKET = new GraphFormat("MATRIX_MARKET", "", "");

  /** A line of neighbours for each vertex, counted from 1. */
  public static final GraphFormat METIS = new GraphFormat("METIS", "", "");

  /** A {@code p} line, and then the edges or arcs, counted from 1. */
  public static final GraphFormat DIMACS = new GraphFormat("DIMACS", "", "");

  /** The first two columns of every row. No row is taken for a header or for a line of counts. */
  public static final GraphFormat EDGE_LIST = new GraphFormat("EDGE_LIST", "", "");

  /** The file's content and the ending of its name decide. */
  static final GraphFormat ANY = new GraphFormat("", "", "");

  final String name;
  final String sourceColumn;
  final String targetColumn;

  private GraphFormat(String name, String sourceColumn, String targetColumn) {
    this.name = name;
    this.sourceColumn = sourceColumn;
    this.targetColumn = targetColumn;
  }

  /**
   * {@return an edge list with a header} The names are exact, in letter case too.
   *
   * @param sourceColumn the header's name for one end of each edge
   * @param targetColumn its name for the other
   * @throws IllegalArgumentException if the two are the same
   */
  public static GraphFormat edgeList(String sourceColumn, String targetColumn) {
    requireNonNull(sourceColumn, "sourceColumn");
    if (requireNonNull(targetColumn, "targetColumn").equals(sourceColumn)) {
      throw new IllegalArgumentException(
          "the source and the target are both the column \"" + sourceColumn + "\"");
    }
    return new GraphFormat("edgeList", sourceColumn, targetColumn);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GraphFormat format
        && name.equals(format.name)
        && sourceColumn.equals(format.sourceColumn)
        && targetColumn.equals(format.targetColumn);
  }

  @Override
  public int hashCode() {
    return Objects.hash(name, sourceColumn, targetColumn);
  }

  @Override
  public String toString() {
    return sourceColumn.equals(targetColumn)
        ? name
        : name + "(" + sourceColumn + ", " + targetColumn + ")";
  }
}
