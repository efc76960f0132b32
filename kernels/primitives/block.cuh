// Warp-wide and block-wide operations. Every thread of the warp or block must make the call.
#pragma once
#include "platform.cuh"

DEVICE u32 lane_index() { return threadIdx.x % WARP; }
DEVICE u32 warp_index() { return threadIdx.x / WARP; }
DEVICE u64 thread_in_grid() { return u64(blockIdx.x) * blockDim.x + threadIdx.x; }
template <class T> DEVICE T least(T a, T b) { return b < a ? b : a; }

// How many of `rows` this thread gets when they are dealt round-robin to the block's threads.
template <u32 THREADS> DEVICE u32 rows_of_thread(u32 rows) { return (rows + THREADS - 1 - threadIdx.x) / THREADS; }

// Calls `action(item, bit)` for each of a thread's items that has its bit in `chosen`.
template <u32 ITEMS, class Action> DEVICE void for_each_bit(u32 chosen, Action action) {
  UNROLL
  for (u32 item = 0; item < ITEMS; item++)
    if (chosen >> item & 1) action(item, 1u << item);
}

template <class T> struct Prefix {
  T before;  // the sum over the threads below this one
  T total;
};

template <class T> DEVICE Prefix<T> block_prefix(T own) {
  __shared__ T warp_sums[WARP];
  T running = warp_running_sum(own);
  __syncthreads();  // an earlier call may still be reading
  if (lane_index() == WARP - 1) warp_sums[warp_index()] = running;
  __syncthreads();
  T mine = lane_index() < blockDim.x / WARP ? warp_sums[lane_index()] : 0;
  T warps = warp_running_sum(mine);
  return {__shfl_sync(ALL_LANES, warps - mine, warp_index()) + running - own, __shfl_sync(ALL_LANES, warps, WARP - 1)};
}

// Returns thread 0's value to every thread.
template <class T> DEVICE T block_broadcast(T value) {
  __shared__ T shared;
  __syncthreads();
  if (threadIdx.x == 0) shared = value;
  __syncthreads();
  return shared;
}

// Adds every thread's `own` to a global counter with one atomic.
template <class T> DEVICE void block_count(T* counter, u32 own) {
  u32 total = block_prefix(own).total;
  if (threadIdx.x == 0 && total) atomicAdd(counter, T(total));
}

// Reserves `own` consecutive positions per thread from a global counter, with one atomic. Returns this thread's first.
template <class T> DEVICE T block_reserve(T* counter, u32 own) {
  Prefix<u32> prefix = block_prefix(own);
  T first = threadIdx.x == 0 && prefix.total ? atomicAdd(counter, T(prefix.total)) : 0;
  return block_broadcast(first) + prefix.before;
}

// Calls `store(item, position)` for each item whose bit is set in `chosen`, with the warp's positions counted from
// `first`. For a given item, the lanes get consecutive positions.
template <u32 ITEMS, class T, class Store> DEVICE void store_chosen(T first, u32 chosen, Store store) {
  UNROLL
  for (u32 item = 0; item < ITEMS; item++) {
    u32 lanes = __ballot_sync(ALL_LANES, chosen >> item & 1);
    if (chosen >> item & 1) store(item, first + __popc(lanes & lanes_below()));
    first += __popc(lanes);
  }
}

// As `store_chosen`, at positions that the block reserves from `counter` with one atomic.
template <u32 ITEMS, class T, class Store> DEVICE void append_chosen(T* counter, u32 chosen, Store store) {
  store_chosen<ITEMS>(__shfl_sync(ALL_LANES, block_reserve(counter, __popc(chosen)), 0), chosen, store);
}

// Reserves `count` positions for the warp from a global counter, and returns the first.
DEVICE u32 warp_reserve(u32* counter, u32 count) {
  return __shfl_sync(ALL_LANES, lane_index() == 0 ? atomicAdd(counter, count) : 0, 0);
}

// Reads a value that another block may be writing, bypassing L1.
template <class T> DEVICE T load_fresh(const T* at) { return *static_cast<const volatile T*>(at); }
