#pragma once

#include <cstddef>

#include "result.hpp"

namespace bench {

/// Replaces all keys of a full `BulkMap` `turnovers` times, a tenth at a time, and then looks up present keys, keys
/// that it never held, and the last that were removed. The peer is a fresh `BulkMap` with the same contents. `keys` is
/// a multiple of ten.
Outcome churn(std::size_t keys, std::size_t turnovers, double slots_per_key);

}  // namespace bench
