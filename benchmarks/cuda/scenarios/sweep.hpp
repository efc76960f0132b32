#pragma once

#include <cstddef>

#include "result.hpp"

namespace bench {

/// Compares `BulkMap` with its peers along lines through a centre: `keys` random 32-bit keys at 1.25 slots a key, all
/// present. `keys` is a power of ten, from ten thousand up. The card's limits are among the outcome's parameters.
Outcome sweep(std::size_t keys, bool with_peers);

}  // namespace bench
