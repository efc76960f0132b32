// What differs between the GPU and the host twin that tests the kernels: how a kernel is declared, and cache hints.
//
// Every kernel takes one struct, which rust/core/src/cuda mirrors field by field, and runs with exactly the number of
// threads in its launch bounds. Warp primitives always name the whole warp.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

constexpr u32 WARP = 32, ALL_LANES = ~0u;

#ifdef __CUDACC__

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")

#if __CUDA_ARCH__ == 750
constexpr int RESIDENT_THREADS = 1024;
#elif __CUDA_ARCH__ >= 1200
constexpr int RESIDENT_THREADS = 1536;
#else
constexpr int RESIDENT_THREADS = 2048;
#endif

// `blocks` is how many should share a multiprocessor, which sets the register budget.
#define KERNEL(name, Arguments, threads, blocks, ...)                                                        \
  extern "C" __global__ __launch_bounds__(threads, blocks * threads > RESIDENT_THREADS ? RESIDENT_THREADS / threads : blocks) \
  void name(const __grid_constant__ Arguments arguments) { __VA_ARGS__(arguments); }

// Reads part of a bucket that no thread writes meanwhile, and has L2 fetch the rest of the bucket with it.
DEVICE uint4 load_bucket_part(const uint4* part) {
#if __CUDA_ARCH__ >= 750
  uint4 got;
  asm("ld.global.nc.L2::64B.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(got.x), "=r"(got.y), "=r"(got.z), "=r"(got.w) : "l"(part));
  return got;
#else
  return __ldg(part);
#endif
}

#else
#include "host/twin.h"
#endif
