// A build's last two passes in one kernel, so that a coarse bin's rows are still in L2 when its segments are built
// from them. Each row is read once, and the table written once.
#pragma once
#include "partition.cuh"
#include "segment.cuh"

EXPORTED struct SplitAndBuildArguments {
  SplitArguments split;
  SegmentArguments build;
  u32* tiles_done;  // for each bin
  u32 lag;          // how many bins the building trails the splitting by
};

// Blocks take tasks in order: split the tiles of one bin, then build the segments of an earlier bin. A segment waits
// only for tasks that running blocks have already taken, so this cannot deadlock.
template <class K, class V> DEVICE void split_and_build(const SplitAndBuildArguments& a) {
  constexpr u32 ROWS = SplitMemory<K, V>::ROWS;
  __shared__ union {
    SplitMemory<K, V> split;
    SegmentMemory<K, V> segment;
  } memory;
  const u32 tiles = (a.split.input.room + ROWS - 1) / ROWS, tasks = tiles + a.split.fanout;
  Status& status = *a.build.report.status;
  u32 task = block_broadcast(threadIdx.x != 0 || __ldca(&status.stop) ? ~0u : atomicAdd(&status.next_task, 1u));
  if (task == ~0u) return;
  u32 bin = task / tasks, part = task % tasks;
  if (part < tiles) {
    if (bin >= a.split.input.count) return;
    split_tile<WRITE_THREADS>(a.split, tile_from<ROWS>(bin, part * ROWS, a.split.input.end(bin)), memory.split);
    __syncthreads();
    if (threadIdx.x == 0) {
      __threadfence();
      atomicAdd(a.tiles_done + bin, 1u);
    }
  } else if (u32 segment = (bin - a.lag) * a.split.fanout + part - tiles;
             bin >= a.lag && segment < a.build.bins.count) {
    if (threadIdx.x == 0) {
      while (load_fresh(a.tiles_done + bin - a.lag) < tiles) __nanosleep(100);
      __threadfence();
    }
    __syncthreads();
    SegmentWriter<K, V, true>{a.build, memory.segment, segment}.run();
  }
}
SHAPE_KERNELS(split_and_build, SplitAndBuildArguments, WRITE_THREADS, WRITE_BLOCKS, split_and_build)
