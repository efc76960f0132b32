// Three kernels that do nothing but touch memory: in order, by random reads, and by random atomics.
#include "device/limits.hpp"

#include "device/array.hpp"
#include "device/timing.hpp"
#include "random.cuh"

namespace bench {
namespace {

constexpr unsigned BYTES = 1 << 30;
constexpr unsigned VECTORS = BYTES / sizeof(uint4);
constexpr unsigned ACCESSES = 1 << 26;
constexpr unsigned BLOCK_THREADS = 256;
// Adjacent threads share a read of 64 bytes.
constexpr unsigned THREADS_PER_READ = 4;
// With fewer in flight, latency bounds the rate before the memory does.
constexpr unsigned READS_PER_THREAD = 4;

__device__ unsigned thread_number() { return blockIdx.x * BLOCK_THREADS + threadIdx.x; }

__device__ unsigned random_below(unsigned limit, unsigned access) { return __umulhi(key_at(access), limit); }

__global__ void copy_in_order(const uint4* from, uint4* to) {
  const unsigned first = blockIdx.x * BLOCK_THREADS * READS_PER_THREAD + threadIdx.x;
  uint4 vectors[READS_PER_THREAD];
#pragma unroll
  for (unsigned read = 0; read < READS_PER_THREAD; read++) vectors[read] = from[first + read * BLOCK_THREADS];
#pragma unroll
  for (unsigned read = 0; read < READS_PER_THREAD; read++) to[first + read * BLOCK_THREADS] = vectors[read];
}

/// The memory is zero, so nothing is stored, but the compiler must keep the reads.
__global__ void read_at_random(const uint4* __restrict__ memory, uint4* sink) {
  const unsigned first = thread_number() / THREADS_PER_READ * READS_PER_THREAD;
  unsigned bits = 0;
#pragma unroll
  for (unsigned read = 0; read < READS_PER_THREAD; read++) {
    const unsigned line = random_below(VECTORS / THREADS_PER_READ, first + read);
    const uint4 vector = memory[line * THREADS_PER_READ + thread_number() % THREADS_PER_READ];
    bits |= vector.x | vector.y | vector.z | vector.w;
  }
  if (bits != 0) sink->x = bits;
}

/// Every swap succeeds, as an insert's does. It stores `zero`, which the compiler cannot know to be no change.
__global__ void swap_at_random(unsigned long long* memory, unsigned long long zero, uint4* sink) {
  if (atomicCAS(memory + random_below(BYTES / sizeof(*memory), thread_number()), 0, zero) != 0) sink->x = 1;
}

template <class... Parameters, class... Arguments>
double launches_per_nanosecond(void (*kernel)(Parameters...), unsigned threads, Arguments... arguments) {
  const auto launch = [&] { kernel<<<threads / BLOCK_THREADS, BLOCK_THREADS>>>(arguments...); };
  launch();
  return 1e-6 / time_call(launch).median_ms;
}

}  // namespace

Limits measure_limits() {
  const DeviceArray<uint4> memory{VECTORS};
  const DeviceArray<uint4> sink{VECTORS};
  check(cudaMemset(memory.data(), 0, BYTES), "clearing an array");
  auto* const words = reinterpret_cast<unsigned long long*>(memory.data());
  constexpr unsigned READERS = ACCESSES / READS_PER_THREAD * THREADS_PER_READ;
  return {2.0 * BYTES * launches_per_nanosecond(copy_in_order, VECTORS / READS_PER_THREAD, memory.data(), sink.data()),
          ACCESSES * launches_per_nanosecond(read_at_random, READERS, memory.data(), sink.data()),
          ACCESSES * launches_per_nanosecond(swap_at_random, ACCESSES, words, 0ull, sink.data())};
}

}  // namespace bench
