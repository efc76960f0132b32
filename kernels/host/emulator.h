// The part of CUDA C++ that the kernels use, for a host compiler. fibers.cpp runs the threads. Tests only.
#pragma once
#include <cmath>
#include <cstddef>
#include <cstring>

#define DEVICE inline
#define INLINED
#define UNROLL
#define NO_UNROLL
#define __shared__ static

struct alignas(8) uint2 {
  u32 x, y;
};
struct alignas(16) uint4 {
  u32 x, y, z, w;
};
struct Index {
  u32 x, y, z;
};
extern Index threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {
struct Kernel {
  Kernel(const char* name, u32 threads, size_t argument_bytes, void (*run)(const void*));
};
// Waits for the block's first `threads`, or for all its live ones, and returns how many passed `true`.
u32 block_barrier(bool vote, u32 threads = 0);
// Waits for the whole warp, and returns each lane's `bits`.
const u64* warp_exchange(u64 bits);
// Now and then lets other threads run first.
void maybe_yield();
// A measure of work that does not depend on the machine: the threads, atomics and hinted loads that this host thread
// has run.
extern thread_local u64 steps;

inline u32 lanes_with(const u64* exchanged, u64 bits) {
  u32 lanes = 0;
  for (u32 lane = 0; lane < WARP; lane++) lanes |= u32(exchanged[lane] == bits) << lane;
  return lanes;
}

// The sum over the lanes up to `last`. Takes one exchange, where the GPU needs five shuffles.
template <class T> T sum_up_to(T own, u32 last) {
  const u64* all = warp_exchange(own);
  T sum = 0;
  for (u32 lane = 0; lane <= last; lane++) sum += all[lane];
  return sum;
}

template <class T> T from_lane(T value, u32 lane) {
  u64 bits = 0;
  memcpy(&bits, &value, sizeof value);
  memcpy(&value, warp_exchange(bits) + lane % WARP, sizeof value);
  return value;
}

template <class T, class Change> T atomically(T* at, Change change) {
  steps++;
  maybe_yield();
  T old = *at;
  *at = change(old);
  maybe_yield();
  return old;
}
}  // namespace emulator

#define KERNEL(name, Arguments, threads, blocks, ...)                                                  \
  static emulator::Kernel kernel_##name(#name, threads, sizeof(Arguments), [](const void* arguments) { \
    __VA_ARGS__(*static_cast<const Arguments*>(arguments));                                            \
  });

inline void __syncthreads() { emulator::block_barrier(false); }
inline int __syncthreads_count(bool vote) { return emulator::block_barrier(vote); }
inline int __syncthreads_or(bool vote) { return emulator::block_barrier(vote) != 0; }
inline bool sync_first_threads_or(u32 threads, bool vote) { return emulator::block_barrier(vote, threads) != 0; }
inline void __syncwarp() { emulator::warp_exchange(0); }
// A thread is always alone where the kernel does not name the whole warp.
inline u32 __activemask() { return 1u << threadIdx.x % WARP; }
inline void __syncwarp(u32) { emulator::maybe_yield(); }
inline void __trap() { __builtin_trap(); }
inline void __threadfence() {}
inline void __nanosleep(u32) { emulator::maybe_yield(); }

inline u32 lanes_with_byte(u32 byte) { return emulator::lanes_with(emulator::warp_exchange(byte), byte); }
inline u32 __match_any_sync(u32, u64 bits) { return emulator::lanes_with(emulator::warp_exchange(bits), bits); }
inline u32 __ballot_sync(u32, bool vote) { return emulator::lanes_with(emulator::warp_exchange(vote), true); }
inline bool __any_sync(u32 lanes, bool vote) { return __ballot_sync(lanes, vote); }
template <class T> T __shfl_sync(u32, T value, u32 lane) { return emulator::from_lane(value, lane); }
template <class T> T __shfl_xor_sync(u32, T value, u32 mask) { return emulator::from_lane(value, threadIdx.x ^ mask); }
template <class T> T warp_running_sum(T own) { return emulator::sum_up_to(own, threadIdx.x % WARP); }
inline u32 lanes_below() { return (1u << threadIdx.x % WARP) - 1; }
inline u32 warp_sum(u32 own) { return emulator::sum_up_to(own, WARP - 1); }

template <class T> T atomicAdd(T* at, T value) {
  return emulator::atomically(at, [=](T old) { return old + value; });
}
template <class T> T atomicOr(T* at, T value) {
  return emulator::atomically(at, [=](T old) { return old | value; });
}
template <class T> T atomicAnd(T* at, T value) {
  return emulator::atomically(at, [=](T old) { return old & value; });
}
template <class T> T atomicMin(T* at, T value) {
  return emulator::atomically(at, [=](T old) { return value < old ? value : old; });
}
template <class T> T atomicMax(T* at, T value) {
  return emulator::atomically(at, [=](T old) { return value > old ? value : old; });
}
template <class T> T atomicExch(T* at, T value) {
  return emulator::atomically(at, [=](T) { return value; });
}
template <class T> T atomicCAS(T* at, T expected, T value) {
  return emulator::atomically(at, [=](T old) { return old == expected ? value : old; });
}

template <class T> T __ldg(const T* at) { return emulator::steps++, *at; }
template <class T> T __ldca(const T* at) { return emulator::steps++, *at; }
template <class T> T __ldcg(const T* at) { return emulator::steps++, *at; }
template <class T> T __ldcs(const T* at) { return emulator::steps++, *at; }
template <class T> void __stcg(T* at, T value) { *at = value; }
template <class T> void __stcs(T* at, T value) { *at = value; }
template <class T> T* computed_once(T* address) { return address; }
template <Fetch> void fetch_bucket_part(uint4* shared, const uint4* part) { *shared = *part; }
inline void* dynamic_shared_memory() {
  static uint4 memory[(64 << 10) / sizeof(uint4)];
  return memory;
}
inline void reconverge() {}
inline void prefetch_to_l2(const void*) {}
inline void await_bucket_parts() {}

inline u32 __umulhi(u32 a, u32 b) { return u64(a) * b >> 32; }
inline u64 __umul64hi(u64 a, u64 b) { return __extension__(unsigned __int128) a * b >> 64; }
inline double __dmul_rn(double a, double b) {
  const volatile double product = a * b;
  return product;
}
inline u32 __popc(u32 bits) { return __builtin_popcount(bits); }
inline u32 __ffs(u32 bits) { return __builtin_ffs(bits); }
inline u32 __clz(u32 bits) { return bits ? __builtin_clz(bits) : 32; }
