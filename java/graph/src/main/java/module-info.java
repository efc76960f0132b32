/**
 * Maximal independent sets on the GPU, or on the CPU where there is none. From JDK 24 on, run with
 * {@code --enable-native-access=jcuhash}.
 */
module jcuhash.graph {
  requires transitive jcuhash;
  requires static org.jspecify;

  exports jcuhash.graph;
}
