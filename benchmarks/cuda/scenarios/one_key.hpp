#pragma once

#include <cstddef>

#include "result.hpp"

namespace bench {

/// Inserts and looks up one key `rows` times in each of our table types. The peer is the same type on distinct keys.
Outcome one_key(std::size_t rows, double slots_per_key);

}  // namespace bench
