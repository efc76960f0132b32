/**
 * Bulk hash tables on the GPU, or on the CPU where there is none. From JDK 24 on, run with {@code
 * --enable-native-access=jcuhash}.
 */
@SuppressWarnings("module") // The modules that it exports to are compiled after it.
module jcuhash {
  requires static jdk.jfr;
  requires static org.jspecify;

  exports jcuhash;
  exports jcuhash.internal to
      jcuda,
      jcuda.jcudpp,
      jcuhash.arrow,
      jcuhash.graph,
      jcuhash.spark;
}
