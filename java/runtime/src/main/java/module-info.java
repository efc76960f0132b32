/**
 * The part of JCuda that JCudpp programs use, on the GPU or the CPU. It has JCuda's module name and
 * takes its place: a program has one or the other.
 */
module jcuda {
  requires jcuhash;
  requires static org.jspecify;

  exports jcuda;
  exports jcuda.runtime;
}
