#pragma once

namespace bench {

/// What the card's memory allows any table that is far larger than its cache.
struct Limits {
  /// Of a streaming copy, read and written together.
  double gigabytes_per_second;
  /// Of 64 bytes each. Smaller reads cost the same.
  double giga_random_reads_per_second;
  /// 64-bit compare-and-swap.
  double giga_random_atomics_per_second;
};

/// Measures them in a gigabyte.
Limits measure_limits();

}  // namespace bench
