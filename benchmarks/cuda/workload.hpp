// The inputs, made on the card, and their right answers. The Java benchmark's Workload makes the same distinct keys.
#pragma once

#include <cstddef>
#include <cstdint>

#include "device/array.hpp"

namespace bench {

using Words = DeviceArray<std::uint32_t>;

struct Pairs {
  Words keys;
  Words values;
};

struct Queries {
  Words keys;
  Words answers;
};

/// Pairs whose keys repeat, each with its row as the value, and the same keys in another order.
struct Repeats {
  Pairs pairs;
  Words queries;
  std::size_t distinct_keys;

  std::size_t rows() const { return queries.size(); }
};

/// Random keys in random order, each `multiplicity` times; one comes less often if that does not divide `rows`, which
/// is below 2^31.
Repeats repeated_keys(std::size_t rows, std::size_t multiplicity);

/// Distinct random keys, each with its row as the value. `count` is below 2^31.
Pairs random_pairs(std::size_t count);

/// Each key of `random_pairs(count)` once, in another order.
Queries present_queries(std::size_t count);

/// As many distinct keys that `random_pairs(count)` lacks.
Queries absent_queries(std::size_t count);

/// The number of rows where `found` is not the right answer.
std::size_t count_wrong(const Queries& queries, const Words& found);

}  // namespace bench
