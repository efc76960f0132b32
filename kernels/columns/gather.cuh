// Filling, gathering and flagging, a thread for each element. Each output is written once.
#pragma once
#include "scan.cuh"

EXPORTED struct FillArguments {
  void* out;
  u64 len, bits;
};

// The driver fills narrower elements itself.
DEVICE void fill(const FillArguments& a) {
  if (thread_in_grid() < a.len) static_cast<u64*>(a.out)[thread_in_grid()] = a.bits;
}
KERNEL(fill_8, FillArguments, 256, 8, fill)

EXPORTED struct GatherArguments {
  const void* source;
  RowNumbers rows;
  void* out;
  u64 last_row;
};

template <class V> DEVICE void gather(const GatherArguments& a) {
  if (u64 at = thread_in_grid(); at < a.rows.len)
    static_cast<V*>(a.out)[at] = __ldg(static_cast<const V*>(a.source) + least(a.rows.get(at), a.last_row));
}
WIDTH_KERNELS(gather, GatherArguments, 256, 8, gather)

EXPORTED struct FlagArguments {
  RowNumbers rows;
  u8* flags;
};

DEVICE void flag_rows(const FlagArguments& a) {
  if (thread_in_grid() < a.rows.len) a.flags[a.rows.get(thread_in_grid())] = 1;
}
KERNEL(flag, FlagArguments, 256, 8, flag_rows)
