// The card itself: its memory, its clock, and three kernels that do nothing but touch memory, to show its limits.
#include "random.cuh"

EXPORT void* card_allocate(u64 bytes) noexcept {
  void* data = nullptr;
  CHECK(cudaMalloc(&data, bytes));
  return data;
}

EXPORT void card_free(const Array& array) noexcept { CHECK(cudaFree(array.data)); }

EXPORT void fill_bytes(const Array& array, unsigned char byte) noexcept {
  CHECK(cudaMemset(array.data, byte, array.size * array.bits / 8));
}

/// Waits for all work on the card, and checks that every launch succeeded.
EXPORT void synchronize() noexcept {
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaGetLastError());
}

EXPORT u64 free_bytes() noexcept {
  std::size_t free = 0, total = 0;
  CHECK(cudaMemGetInfo(&free, &total));
  return free;
}

static cudaEvent_t start_event, stop_event;

/// The stopwatch is two events on the legacy default stream.
EXPORT void start_stopwatch() noexcept {
  if (!start_event) CHECK(cudaEventCreate(&start_event));
  if (!stop_event) CHECK(cudaEventCreate(&stop_event));
  CHECK(cudaEventRecord(start_event));
}

/// Waits for the work since the start, and returns its milliseconds.
EXPORT double stop_stopwatch() noexcept {
  CHECK(cudaEventRecord(stop_event));
  CHECK(cudaEventSynchronize(stop_event));
  CHECK(cudaGetLastError());
  float ms = 0;
  CHECK(cudaEventElapsedTime(&ms, start_event, stop_event));
  return ms;
}

namespace {

constexpr u32 BLOCK_THREADS = 256;
// Adjacent threads share a read of 64 bytes.
constexpr u32 THREADS_PER_READ = 4;
// With fewer in flight, latency bounds the rate before the memory does.
constexpr u32 READS_PER_THREAD = 4;

__device__ u32 thread_number() { return blockIdx.x * BLOCK_THREADS + threadIdx.x; }

__device__ u32 random_below(u32 limit, u32 access) { return __umulhi(key_at(access), limit); }

__global__ void copy_in_order(const uint4* from, uint4* to) {
  const u32 first = blockIdx.x * BLOCK_THREADS * READS_PER_THREAD + threadIdx.x;
  uint4 vectors[READS_PER_THREAD];
#pragma unroll
  for (u32 read = 0; read < READS_PER_THREAD; read++) vectors[read] = from[first + read * BLOCK_THREADS];
#pragma unroll
  for (u32 read = 0; read < READS_PER_THREAD; read++) to[first + read * BLOCK_THREADS] = vectors[read];
}

/// The memory is zero, so nothing is stored, but the compiler must keep the reads.
__global__ void read_at_random(const uint4* __restrict__ memory, u32 lines, uint4* sink) {
  const u32 first = thread_number() / THREADS_PER_READ * READS_PER_THREAD;
  u32 bits = 0;
#pragma unroll
  for (u32 read = 0; read < READS_PER_THREAD; read++) {
    const uint4 vector = memory[random_below(lines, first + read) * THREADS_PER_READ + threadIdx.x % THREADS_PER_READ];
    bits |= vector.x | vector.y | vector.z | vector.w;
  }
  if (bits != 0) sink->x = bits;
}

/// Every swap succeeds, as an insert's does. It stores `zero`, which the compiler cannot know to be no change.
__global__ void swap_at_random(unsigned long long* memory, u32 words, unsigned long long zero, uint4* sink) {
  if (atomicCAS(memory + random_below(words, thread_number()), 0, zero) != 0) sink->x = 1;
}

uint4* vectors(const Array& array) { return static_cast<uint4*>(array.data); }

}  // namespace

// Each takes two arrays of as many 64-bit words, a multiple of 2048, and makes an access for every two words.

EXPORT void streaming_copy(const Array& zeros, const Array& sink) noexcept {
  copy_in_order<<<zeros.size / 2 / READS_PER_THREAD / BLOCK_THREADS, BLOCK_THREADS>>>(vectors(zeros), vectors(sink));
}

EXPORT void random_reads(const Array& zeros, const Array& sink) noexcept {
  const u32 reads = zeros.size / 2, threads = reads / READS_PER_THREAD * THREADS_PER_READ;
  read_at_random<<<threads / BLOCK_THREADS, BLOCK_THREADS>>>(vectors(zeros), reads / THREADS_PER_READ, vectors(sink));
}

EXPORT void random_atomics(const Array& zeros, const Array& sink) noexcept {
  swap_at_random<<<zeros.size / 2 / BLOCK_THREADS, BLOCK_THREADS>>>(zeros.at<unsigned long long>(), zeros.size, 0,
                                                                    vectors(sink));
}
