// What all files here share. Rust's `native.rs` declares the exported functions. One that fails ends the process.
#pragma once

#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#define EXPORT extern "C"
#ifdef __CUDACC__
#define ON_CARD __host__ __device__
#else
#define ON_CARD
#endif

/// Ends the process unless `call` returns 0, which is success for both CUDA and CUDPP.
#define CHECK(call)                                                                   \
  do {                                                                                \
    if (const int status = (call)) {                                                  \
      std::fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #call, status); \
      std::_Exit(EXIT_FAILURE);                                                       \
    }                                                                                 \
  } while (false)

using u32 = std::uint32_t;
using u64 = std::uint64_t;

/// Words of 32 or 64 bits on the card. Rust owns them.
struct Array {
  void* data;
  u64 size;
  u32 bits;

  /// The answer for an absent key. The peers reserve it, and the word below it, so neither is ever a key.
  ON_CARD u64 not_found() const { return ~u64{0} >> (64 - bits); }

  template <class Word> ON_CARD Word* at(u64 row = 0) const {
    assert(8 * sizeof(Word) == bits && row < size);
    return static_cast<Word*>(data) + row;
  }

  ON_CARD u64 operator[](u64 row) const { return bits == 64 ? *at<u64>(row) : *at<u32>(row); }

  ON_CARD void set(u64 row, u64 word) const {
    if (bits == 64) *at<u64>(row) = word;
    else *at<u32>(row) = u32(word);
  }
};
