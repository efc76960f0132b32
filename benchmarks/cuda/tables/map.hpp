// What the benchmark asks of a map. The peers compile slowly, so they see nothing of libjcuhash or the scenarios.
#pragma once

#include <cstddef>

namespace bench {

/// A map from words to words. Every pointer is device memory, and all work goes to the legacy default stream.
template <class Word> class Map {
 public:
  /// What `find` writes for an absent key. The peers reserve it, so workloads use it as neither key nor value.
  static constexpr Word NOT_FOUND = ~Word{0};

  virtual ~Map() = default;

  /// Replaces the contents with these pairs, and waits.
  virtual void build(const Word* keys, const Word* values, std::size_t count) = 0;

  /// Writes the value of each key, and does not wait.
  virtual void find(const Word* keys, Word* values, std::size_t count) = 0;
};

}  // namespace bench
