// `BulkMap` beside its peers, on random keys.
#pragma once

#include <cstddef>

#include "result.hpp"

namespace bench {

/// Puts distinct pairs into an empty map, then looks up every key and as many absent ones. `Word` has 32 or 64 bits.
template <class Word> Outcome put_and_get(std::size_t keys, double slots_per_key, bool with_peers);

/// Every operation, on distinct 32-bit pairs.
Outcome all_operations(std::size_t keys, double slots_per_key, bool with_peers);

/// Puts the last tenth and the last half of the keys into a map that holds the others, and removes all from a full one.
Outcome updates(std::size_t keys, double slots_per_key, bool with_peers);

/// Sums rows whose keys each come `multiplicity` times, in a map sized for the rows and in one sized for the keys.
Outcome merges(std::size_t rows, std::size_t multiplicity, double slots_per_key, bool with_peers);

}  // namespace bench
