#pragma once

#include <cstddef>

#include "result.hpp"

namespace bench {

/// Builds a map from distinct random 32-bit pairs, then looks up every key and as many absent ones.
Outcome build_and_find(std::size_t keys, double slots_per_key, bool with_peers);

}  // namespace bench
