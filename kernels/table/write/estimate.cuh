// Counts a batch's distinct keys to within a few percent, with a HyperLogLog sketch. The keys are read once.
#pragma once
#include "rows.cuh"

EXPORTED constexpr u32 SKETCH_BITS = 10, SKETCH_THREADS = 1024, SKETCH_BLOCKS = 2;

EXPORTED struct SketchArguments {
  Batch batch;
  // A hash's first SKETCH_BITS choose a register. That holds the furthest place of a first 1 among the other bits.
  u32* registers;
  u64 seed;
};

template <class K> DEVICE void sketch(const SketchArguments& a) {
  constexpr u32 ITEMS = 8, ROUND = ITEMS * SKETCH_THREADS;
  static_assert(SKETCH_THREADS == 1 << SKETCH_BITS, "a thread for each register");
  __shared__ u32 registers[SKETCH_THREADS];
  registers[threadIdx.x] = 0;
  __syncthreads();
  for (u32 first = blockIdx.x * ROUND + threadIdx.x; first < a.batch.rows; first += gridDim.x * ROUND) {
    K keys[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      keys[item] = a.batch.key<K>(least(first + item * SKETCH_THREADS, a.batch.rows - 1));
    UNROLL
    for (K key : keys) {
      const u32 bits = hash_of(key, a.seed).place, place = __clz(bits << SKETCH_BITS) + 1;
      if (u32* at = registers + (bits >> (32 - SKETCH_BITS)); place > load_fresh(at)) atomicMax(at, place);
    }
  }
  __syncthreads();
  if (u32* at = a.registers + threadIdx.x; registers[threadIdx.x] > __ldcg(at)) atomicMax(at, registers[threadIdx.x]);
}
WIDTH_KERNELS(sketch, SketchArguments, SKETCH_THREADS, SKETCH_BLOCKS, sketch)
