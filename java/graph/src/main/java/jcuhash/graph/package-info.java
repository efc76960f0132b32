/**
 * Maximal independent sets of an undirected {@link jcuhash.graph.Graph}.
 *
 * <pre>{@code
 * try (Graph graph = Graph.read(Device.best(), Path.of("roads.mtx"))) {
 *   long[] set = graph.maximalIndependentSet();
 * }
 * }</pre>
 *
 * <p>The rules of the package {@code jcuhash} for columns, streams and errors hold here too.
 */
@NullMarked
package jcuhash.graph;

import org.jspecify.annotations.NullMarked;
