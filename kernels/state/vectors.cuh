// Merges vectors element by element. The rows are sorted into a run for each id, and a thread has one element of one
// run. Each number is read once.
#pragma once
#include "../columns/field.cuh"
#include "../primitives/report.cuh"
#include "../table/write/rows.cuh"

EXPORTED constexpr u32 MERGE_VECTORS_THREADS = 1024;

EXPORTED struct MergeVectorsArguments {
  Field values, stored, out;  // as plain numbers
  const u32 *rows, *ids, *starts;
  const u8* is_new;  // by row; may be null
  u32* overflowed;   // one more than a run whose exact sum does not fit; null if sums wrap
  u32 row_count, runs, length;
  Reading reading;
  Rule rule;
};

struct VectorMerger {
  const MergeVectorsArguments& a;

  // An integer has 128 bits.
  DEVICE Element load(const Field& field, u32 row, u32 element) const {
    Element number[1];
    field.load<false>({u64(row) * a.length + element}, number);
    return field.widened(number[0], a.reading);
  }

  DEVICE Element merged(Element x, Element y) const {
    if (a.reading == Reading::Float)
      return {a.values.width == 4 ? combine(a.rule, u32(x.low), u32(y.low)) : combine(a.rule, x.low, y.low), 0};
    if (a.rule == Rule::Sum) return {x.low + y.low, x.high + y.high + (x.low + y.low < x.low)};
    const bool is_less = x.high == y.high ? x.low < y.low : (long long)x.high < (long long)y.high;
    return is_less == (a.rule == Rule::Min) ? x : y;
  }

  // Of every `step`th sorted row from `first` on, of which there is at least one.
  DEVICE Element total(u32 first, u32 end, u32 step, u32 element) const {
    constexpr u32 AT_ONCE = 4;
    Element sum = load(a.values, a.rows[first], element);
    for (u32 at = first + step; at < end; at += AT_ONCE * step) {
      Element numbers[AT_ONCE];
      UNROLL
      for (u32 item = 0; item < AT_ONCE; item++)
        numbers[item] = load(a.values, a.rows[least(at + item * step, end - 1)], element);
      UNROLL
      for (u32 item = 0; item < AT_ONCE; item++)
        if (at + item * step < end) sum = merged(sum, numbers[item]);
    }
    return sum;
  }

  DEVICE bool fits(Element sum) const {
    const Element cut = a.out.widened({sum.low & ~0ull >> (64 - 8 * a.out.width), 0}, a.reading);
    return cut.low == sum.low && cut.high == sum.high;
  }
};

// Which element of which run a thread has.
struct VectorCell {
  u32 run, element, first, end;

  static DEVICE VectorCell of(const MergeVectorsArguments& a, u64 number) {
    const u64 run = number / a.length;
    if (run >= a.runs) return {};
    return {u32(run), u32(number - run * a.length), a.starts[run], run + 1 < a.runs ? a.starts[run + 1] : a.row_count};
  }

  // All warps of the block share a long run.
  DEVICE bool is_long() const { return end - first > 8 * WARP; }
};

DEVICE void merge_vectors(const MergeVectorsArguments& a) {
  __shared__ Element partial[MERGE_VECTORS_THREADS];
  const VectorMerger merger = {a};
  const VectorCell own = VectorCell::of(a, thread_in_grid());
  Element sum = {};
  if (own.end && !own.is_long()) sum = merger.total(own.first, own.end, 1, own.element);
  for (u32 warp = __syncthreads_or(own.is_long()) ? 0 : WARP; warp < WARP; warp++) {
    if (!__syncthreads_or(warp == warp_index() && own.is_long())) continue;
    const VectorCell cell = VectorCell::of(a, u64(blockIdx.x) * blockDim.x + warp * WARP + lane_index());
    if (cell.is_long()) partial[threadIdx.x] = merger.total(cell.first + warp_index(), cell.end, WARP, cell.element);
    __syncthreads();
    if (warp != warp_index() || !own.is_long()) continue;
    sum = partial[lane_index()];
    for (u32 other = 1; other < WARP; other++) sum = merger.merged(sum, partial[other * WARP + lane_index()]);
  }
  if (!own.end) return;
  if (!a.is_new || !a.is_new[a.rows[own.first]])
    sum = merger.merged(merger.load(a.stored, a.ids[own.first], own.element), sum);
  if (a.overflowed && !merger.fits(sum)) atomicMax(a.overflowed, own.run + 1);
  a.out.store(thread_in_grid(), sum);
}
KERNEL(merge_vectors, MergeVectorsArguments, MERGE_VECTORS_THREADS, 1, merge_vectors)
