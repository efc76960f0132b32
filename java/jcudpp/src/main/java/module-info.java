/** The JCudpp hash table API. The module {@code jcuda} is either JCuda or jcuhash-runtime. */
module jcuda.jcudpp {
  requires transitive jcuda;
  requires jcuhash;
  requires static org.jspecify;

  exports jcuda.jcudpp;
}
