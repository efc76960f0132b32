// Vertex order and status bytes. Mirrors rust/graph/src/status.rs, which explains them.
#pragma once
#include "../primitives/block.cuh"

constexpr u32 LAST_LEVEL = 127, OUT = 0;

struct Plain {
  static constexpr u32 IN = 0xfe;
  static DEVICE u32 open(u32 level) { return (LAST_LEVEL - level) << 1 | 1; }
  static DEVICE bool is_open(u32 status) { return status & 1; }
  static DEVICE bool has_lower_level(u32 status, u32 other) { return status > other; }
};

struct FewFlips {
  static constexpr u32 IN = 0x80;
  static DEVICE u32 open(u32 level) { return level; }
  static DEVICE bool is_open(u32 status) { return status & 0x7f; }
  static DEVICE bool has_lower_level(u32 status, u32 other) { return status < other; }
};

DEVICE u64 tie_breaker(u64 id) {
  id = (id ^ id >> 32) * 0xd6e8feb86659fd93ull;
  id = (id ^ id >> 32) * 0xd6e8feb86659fd93ull;
  return id ^ id >> 32;
}

// Volatile accesses of one size are relaxed atomics in CUDA's memory model, so blocks share these without a data race.
EXPORTED struct Statuses {
  volatile u8* bytes;

  DEVICE u32 get(u32 vertex) const { return bytes[vertex]; }
  DEVICE void set(u32 vertex, u32 status) const { bytes[vertex] = status; }
};
