// What the benchmark asks of a map that changes.
#pragma once

#include <cstddef>
#include <functional>

namespace bench {

/// An operation bound to its arrays. Binding does what a user would do once, so that only the call itself is timed.
/// Every call waits for its work, and must not outlive its map.
using Call = std::function<void()>;

/// A map from words to words. Every pointer is device memory, and all work goes to the legacy default stream.
template <class Word> class MutableMap {
 public:
  /// What `get` writes for an absent key.
  static constexpr Word NOT_FOUND = ~Word{0};
  /// The peers reserve this key for erased slots, and `NOT_FOUND` for empty ones.
  static constexpr Word ERASED = NOT_FOUND - 1;

  virtual ~MutableMap() = default;

  /// Need not wait.
  virtual void clear() = 0;

  /// Of a repeated key any value may win.
  virtual Call bind_put(const Word* keys, const Word* values, std::size_t count) = 0;

  /// Adds each value to its key's.
  virtual Call bind_merge(const Word* keys, const Word* values, std::size_t count) = 0;

  virtual Call bind_remove(const Word* keys, std::size_t count) = 0;

  virtual Call bind_get(const Word* keys, Word* values, std::size_t count) = 0;

  virtual std::size_t size() const = 0;

  /// What the table holds on the card, by the library's own count.
  virtual std::size_t bytes() const = 0;
};

}  // namespace bench
