// Fetches what a staging worker has put into pinned host memory. Each byte crosses the bus once.
#pragma once
#include "field.cuh"

EXPORTED struct HalvesArguments {
  const u64* halves;  // a byte of length, and up to seven of text
  Element* records;
  u64 rows;
};

DEVICE void restore_halved(const HalvesArguments& a) {
  if (thread_in_grid() >= a.rows) return;
  const u64 half = a.halves[thread_in_grid()];
  a.records[thread_in_grid()] = {(half & 0xff) | half >> 8 << 32, half >> 40};
}
KERNEL(restore_halved, HalvesArguments, 256, 8, restore_halved)

EXPORTED constexpr u32 WIDEN_THREADS = 256, WIDEN_BYTES = 16 * WIDEN_THREADS;

EXPORTED struct WidenArguments {
  Field narrow, wide;  // the narrow numbers are padded to 16 bytes
  u32 rows;
};

// Extends signed numbers. They cross the bus 16 bytes to a thread, and are then dealt out again.
DEVICE void widen(const WidenArguments& a) {
  __shared__ uint4 fetched[WIDEN_THREADS];
  const u32 block_rows = WIDEN_BYTES / a.narrow.width, first = blockIdx.x * block_rows;
  if (thread_in_grid() * 16 < u64(a.rows) * a.narrow.width)
    fetched[threadIdx.x] = static_cast<const uint4*>(a.narrow.elements)[thread_in_grid()];
  __syncthreads();
  const Field narrow = {fetched, nullptr, nullptr, a.narrow.width, FieldKind::Bits};
  for (u32 row = threadIdx.x; row < least(block_rows, a.rows - first); row += WIDEN_THREADS) {
    Element number[1];
    narrow.load<false>({row}, number);
    a.wide.store(first + row, narrow.widened(number[0], Reading::Signed));
  }
}
KERNEL(widen, WidenArguments, WIDEN_THREADS, 4, widen)

// Some narrow numbers in mapped memory, and where they go. Mirrors `Widening` in rust/core/src/passes/rows.rs.
struct WideningTask {
  void *from, *to;
  u64 heap_shift;
  u32 rows;
  u16 from_width, to_width;
};

EXPORTED struct WidenAllArguments {
  const void* tasks;  // one for each block
};

DEVICE void widen_all(const WidenAllArguments& a) {
  constexpr u32 ITEMS = 4;
  const WideningTask task = static_cast<const WideningTask*>(a.tasks)[blockIdx.x];
  const Field from = {task.from, nullptr, nullptr, task.from_width, FieldKind::Bits};
  const Field to = {task.to, nullptr, nullptr, task.to_width, FieldKind::Bits};
  for (u32 first = threadIdx.x; first < task.rows; first += ITEMS * WIDEN_THREADS) {
    u64 rows[ITEMS];
    Element numbers[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) rows[item] = least(first + item * WIDEN_THREADS, task.rows - 1);
    from.load(rows, numbers);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      Element number = from.widened(numbers[item], Reading::Signed);
      if (number.heap_words()) number.high += task.heap_shift;
      if (first + item * WIDEN_THREADS < task.rows) to.store(rows[item], number);
    }
  }
}
KERNEL(widen_all, WidenAllArguments, WIDEN_THREADS, 4, widen_all)

EXPORTED constexpr u32 PULL_THREADS = 512, PULL_ITEMS = 4;

EXPORTED struct PullArguments {
  const void* staged;
  void* out;
  u32 units;  // of 16 bytes
};

// What the host has just written lies in its cores' caches, and is slow to fetch from there.
// Many of these kernels keep the bus full all the same, while the copy engine gets little over half of its rate.
DEVICE void pull(const PullArguments& a) {
  for (u32 at = thread_in_grid(); at < a.units; at += gridDim.x * PULL_THREADS)
    static_cast<uint4*>(a.out)[at] = static_cast<const uint4*>(a.staged)[at];
}
KERNEL(pull, PullArguments, PULL_THREADS, 4, pull)
