// Loops over rows: on the card under nvcc, and on the host in the tests' build.
#pragma once

#include "array.hpp"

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
#else
template <class Visit> void for_rows(u64 rows, Visit visit) {
  for (u64 row = 0; row < rows; row++) visit(row);
}

template <class Holds> u64 count_rows(u64 rows, Holds holds) {
  u64 count = 0;
  for_rows(rows, [&](u64 row) { count += holds(row); });
  return count;
}
#endif
