// What differs between the GPU and the emulator that tests the kernels: how a kernel is declared, and cache hints.
//
// Every kernel takes one struct, and runs with exactly the number of threads in its launch bounds. Warp primitives
// always name the whole warp.
#pragma once

// Marks what the build also declares in Rust (rust/kernels/src/bindings.rs). A struct has its data before its methods.
#define EXPORTED

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

constexpr u32 WARP = 32, ALL_LANES = ~0u;

// How a bucket is loaded. `WithNeighbour` bypasses L1 too, and also pulls the cache line's other bucket into L2.
enum class Fetch { ThroughL1, PastL1, WithNeighbour };

#ifdef __CUDACC__

#define DEVICE __device__ __forceinline__
#define INLINED __attribute__((always_inline))  // for a lambda
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

// The threads that a multiprocessor holds. nvcc refuses launch bounds that ask for more, and fewer do no harm, so only
// the architectures that are known to hold 2048 get that many.
#if __CUDA_ARCH__ == 750
constexpr int RESIDENT_THREADS = 1024;
#elif __CUDA_ARCH__ == 700 || __CUDA_ARCH__ == 720 || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || \
    __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
constexpr int RESIDENT_THREADS = 2048;
#else
constexpr int RESIDENT_THREADS = 1536;
#endif

// `blocks` is how many should share a multiprocessor, which sets the register budget. The namespace lets a kernel have
// the name of the function that it calls.
// clang-format off
#define KERNEL(name, Arguments, threads, blocks, ...)                                                            \
  namespace entry_points {                                                                                       \
  extern "C" __global__                                                                                          \
  __launch_bounds__(threads, (blocks) * (threads) > RESIDENT_THREADS ? RESIDENT_THREADS / (threads) : (blocks))  \
  void name(const __grid_constant__ Arguments arguments) { ::__VA_ARGS__(arguments); }                           \
  }
// clang-format on

// Makes an address opaque to the compiler, so that it keeps it in a register instead of recomputing it.
template <class T> DEVICE T* computed_once(T* address) {
  asm volatile("" : "+l"(address));
  return address;
}

// Starts copying part of a bucket to shared memory. `await_bucket_parts` waits for this thread's copies.
template <Fetch HOW> DEVICE void fetch_bucket_part(uint4* shared, const uint4* part) {
#if __CUDA_ARCH__ >= 800
  u32 to = __cvta_generic_to_shared(shared);
  if (HOW == Fetch::ThroughL1)
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(to), "l"(part) : "memory");
  else if (HOW == Fetch::PastL1)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(part) : "memory");
  else asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(to), "l"(part) : "memory");
#else
  *shared = HOW == Fetch::ThroughL1 ? __ldca(part) : __ldcg(part);
#endif
}

// The shared memory that the launch asked for.
DEVICE void* dynamic_shared_memory() {
  extern __shared__ uint4 memory[];
  return memory;
}

// Only for speed: brings a warp's lanes together again after a loop that they left at different times.
DEVICE void reconverge() { __syncwarp(); }

DEVICE void prefetch_to_l2(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

DEVICE void await_bucket_parts() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

DEVICE u32 lanes_below() {
  u32 lanes;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lanes));
  return lanes;
}

// The sum over this lane and those below it.
template <class T> DEVICE T warp_running_sum(T own) {
  UNROLL
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    T below = __shfl_up_sync(ALL_LANES, own, distance);
    if (threadIdx.x % WARP >= distance) own += below;
  }
  return own;
}

DEVICE u32 warp_sum(u32 own) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(ALL_LANES, own);
#else
  return __shfl_sync(ALL_LANES, warp_running_sum(own), WARP - 1);
#endif
}

// The mask of lanes with the same `byte` as this one. Eight votes beat `__match_any_sync` when most bytes differ.
DEVICE u32 lanes_with_byte(u32 byte) {
  u32 peers = ALL_LANES;
  UNROLL
  for (u32 bit = 1; bit < 256; bit *= 2) {
    asm volatile(
        "{ .reg .pred p; .reg .b32 v; and.b32 v, %1, %2; setp.ne.u32 p, v, 0;"
        "  vote.sync.ballot.b32 v, p, -1; @!p not.b32 v, v; and.b32 %0, %0, v; }"
        : "+r"(peers)
        : "r"(byte), "r"(bit));
  }
  return peers;
}

// `__syncthreads_or` among the block's first `threads`, a whole number of warps.
DEVICE bool sync_first_threads_or(u32 threads, bool vote) {
  u32 any;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; bar.red.or.pred p, 1, %1, p; selp.u32 %0, 1, 0, p; }"
               : "=r"(any)
               : "r"(threads), "r"(u32(vote))
               : "memory");
  return any;
}

#else
#include "../host/emulator.h"
#endif
