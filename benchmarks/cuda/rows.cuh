// Loops over rows: on the card under nvcc, and on the host in the tests' build.
#pragma once

#include <type_traits>

#include "array.hpp"

template <class Word> ON_CARD void add_atomically(Word* at, Word value) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<std::conditional_t<sizeof(Word) == 8, unsigned long long, u32>*>(at), value);
#else
  *at += value;  // The host's loops have one thread.
#endif
}

#ifdef __CUDACC__
#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

using Rows = thrust::counting_iterator<u64>;

template <class Visit> void for_rows(u64 rows, Visit visit) {
  thrust::for_each(thrust::device, Rows{0}, Rows{rows}, visit);
}

template <class Holds> u64 count_rows(u64 rows, Holds holds) {
  return thrust::count_if(thrust::device, Rows{0}, Rows{rows}, holds);
}

template <class Visit> __global__ void visit_own_row(u64 rows, Visit visit) {
  if (const u64 row = u64(blockIdx.x) * blockDim.x + threadIdx.x; row < rows) visit(row);
}

/// As a user's plain kernel would, and waits.
template <class Visit> void with_thread_per_row(u64 rows, Visit visit) {
  constexpr u32 THREADS = 256;
  visit_own_row<<<(rows + THREADS - 1) / THREADS, THREADS>>>(rows, visit);
  CHECK(cudaStreamSynchronize(nullptr));
}
#else
template <class Visit> void for_rows(u64 rows, Visit visit) {
  for (u64 row = 0; row < rows; row++) visit(row);
}

template <class Holds> u64 count_rows(u64 rows, Holds holds) {
  u64 count = 0;
  for_rows(rows, [&](u64 row) { count += holds(row); });
  return count;
}

template <class Visit> void with_thread_per_row(u64 rows, Visit visit) { for_rows(rows, visit); }
#endif
