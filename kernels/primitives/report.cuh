// Returns a few counters to the host without a separate copy or memset. The last block of a kernel writes them to
// pinned memory and zeroes them for the next use.
#pragma once
#include "block.cuh"

// What the kernels of one call count.
EXPORTED struct alignas(16) Status {
  u32 keys;     // added, erased or found
  u32 stashed;  // how many of the erased keys were in the stash
  u32 stop, overflow, unplaced, next_task, blocks_done;
  u32 repeats;  // what a sample found: the rows whose key came before, and in the high half the keys that came again
};

EXPORTED struct Report {
  Status* status;
  Status* host;  // null if a later kernel reports

  // Every thread of every block calls this last.
  DEVICE void finish() const {
    if (!host) return;
    __syncthreads();
    if (threadIdx.x != 0) return;
    if (gridDim.x > 1) {
      __threadfence();
      if (atomicAdd(&status->blocks_done, 1u) + 1 < gridDim.x) return;
      __threadfence();
    }
    uint4* halves = reinterpret_cast<uint4*>(status);
    uint4 first = __ldcg(halves), second = __ldcg(halves + 1);
    reinterpret_cast<uint4*>(host)[0] = first;
    reinterpret_cast<uint4*>(host)[1] = second;
    halves[0] = halves[1] = {};
  }
};

DEVICE void finish_report(const Report& report) { report.finish(); }
KERNEL(report, Report, WARP, 1, finish_report)
