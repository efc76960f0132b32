#pragma once

#include <cstddef>

#include "result.hpp"

namespace bench {

/// The energy that `BulkMap` and its peers take to put distinct 32-bit pairs into a cleared map, to look up every key
/// and to look up as many absent ones. All contenders' maps are on the card at once, and take turns.
Outcome energy(std::size_t keys, double slots_per_key, bool with_peers);

}  // namespace bench
