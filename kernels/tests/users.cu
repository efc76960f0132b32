// Stands for users' kernels in the tests, on a GPU and on the emulator.
#include "../primitives/widths.cuh"
#ifndef __CUDACC__
#define __CUDA_ARCH__ 700  // so that the header takes the emulator's atomics
#endif
#include "calls.cuh"

template <class K, class V> DEVICE void user_kernel(const UserArguments& a) {
  if (const u64 row = thread_in_grid(); row < a.rows) {
    if constexpr (WIDTH<V>) reinterpret_cast<u64*>(a.answers)[row] = user_answer<K, V>(a, row);
    else reinterpret_cast<u64*>(a.answers)[row] = user_answer<K, jcuhash::NoValue>(a, row);
  }
}
SHAPE_KERNELS(user_kernel, UserArguments, 256, 2, user_kernel)
