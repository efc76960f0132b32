// Numbers the unknown codes of a short batch in order of first appearance, with one block. They meet in shared memory.
#pragma once
#include "../primitives/report.cuh"
#include "code.cuh"

EXPORTED constexpr u32 NUMBER_FEW_ROWS = 4096;
constexpr u32 NUMBER_FEW_THREADS = 1024;

EXPORTED struct NumberFewArguments {
  const void* codes;
  u32 *ids, *first_rows;
  Report report;
  u64 seed;
  u32 rows, first_id;
};

template <class Code> DEVICE void number_few(const NumberFewArguments& a) {
  constexpr u32 ITEMS = NUMBER_FEW_ROWS / NUMBER_FEW_THREADS, SLOTS = 2 * NUMBER_FEW_ROWS, NONE = ~0u;
  // A slot has a row of its code, then the first such row, and in the end the code's id.
  __shared__ u32 slots[SLOTS];
  const Code* codes = static_cast<const Code*>(a.codes);
  for (u32 slot = threadIdx.x; slot < SLOTS; slot += NUMBER_FEW_THREADS) slots[slot] = NONE;
  __syncthreads();

  // A thread has consecutive rows.
  const u32 items = (a.rows + NUMBER_FEW_THREADS - 1) / NUMBER_FEW_THREADS, first = threadIdx.x * items;
  u32 at[ITEMS], unknown = 0, is_first = 0;
  UNROLL
  for (u32 item = 0; item < ITEMS; item++) {
    const u32 row = first + item;
    if (item >= items || row >= a.rows || a.ids[row] != NONE) continue;
    unknown |= 1u << item;
    const Code code = codes[row];
    for (at[item] = mix(code ^ a.seed, 0x9e3779b97f4a7c15) % SLOTS;; at[item] = (at[item] + 1) % SLOTS) {
      const u32 held = atomicCAS(slots + at[item], NONE, row);
      if (held == NONE || codes[held] == code) break;
    }
    atomicMin(slots + at[item], row);
  }
  __syncthreads();
  UNROLL
  for (u32 item = 0; item < ITEMS; item++)
    is_first |= u32(unknown >> item & 1 && slots[at[item]] == first + item) << item;
  Prefix<u32> new_codes = block_prefix(u32(__popc(is_first)));
  UNROLL
  for (u32 item = 0; item < ITEMS; item++) {
    if (!(is_first >> item & 1)) continue;
    a.first_rows[new_codes.before] = first + item;
    slots[at[item]] = a.first_id + new_codes.before++;
  }
  __syncthreads();
  UNROLL
  for (u32 item = 0; item < ITEMS; item++)
    if (unknown >> item & 1) a.ids[first + item] = slots[at[item]];
  if (threadIdx.x == 0) a.report.status->keys = new_codes.total;
  a.report.finish();
}
KERNEL(number_few_4, NumberFewArguments, NUMBER_FEW_THREADS, 1, number_few<u32>)
KERNEL(number_few_8, NumberFewArguments, NUMBER_FEW_THREADS, 1, number_few<u64>)
