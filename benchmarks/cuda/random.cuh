// Random keys and orders that are computed from the row, and so need no memory.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

namespace bench {

/// Each step can be undone, so distinct rows have distinct keys. Only row 2^32 - 1 has the key that the peers reserve.
__host__ __device__ inline std::uint32_t key_at(std::size_t row) {
  std::uint32_t bits = std::uint32_t(row + 1) * 0x9E3779B1u;
  bits = (bits ^ bits >> 16) * 0x21F0AAADu;
  bits = (bits ^ bits >> 15) * 0x735A2D97u;
  return ~(bits ^ bits >> 15);
}

/// As `key_at`, in 64 bits.
__host__ __device__ inline std::uint64_t wide_key_at(std::uint64_t row) {
  std::uint64_t bits = (row + 1) * 0x9E3779B97F4A7C15u;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
  return ~(bits ^ bits >> 31);
}

/// A pseudo-random order of the rows. A fixed stride would space a key's repeats evenly, which a cache would notice.
class RandomOrder {
 public:
  RandomOrder(std::size_t count, std::uint32_t seed) : count_{count}, seed_{seed} {
    while (std::size_t{1} << width_ < count) width_++;
  }

  /// Each step permutes the numbers of `width_` bits; repeating them until the result is a row permutes the rows.
  __host__ __device__ std::uint32_t operator()(std::size_t row) const {
    const std::uint32_t mask = (std::uint32_t{1} << width_) - 1;
    std::uint32_t bits = std::uint32_t(row);
    do {
      for (int round = 0; round < ROUNDS; round++) {
        bits = (bits + seed_) * 0x9E3779B1u & mask;
        bits ^= bits >> width_ / 2;
      }
    } while (bits >= count_);
    return bits;
  }

 private:
  // Two rounds carry every bit to every other; two more even out the bias.
  static constexpr int ROUNDS = 4;

  std::size_t count_;
  std::uint32_t seed_;
  int width_ = 2;
};

}  // namespace bench
