#pragma once

#include <cstdint>

#include "contender.hpp"
#include "map.hpp"

namespace bench {

/// Our `CUDPP_COMPACTING_HASH_TABLE`, as a map that ignores the values and finds each key's id.
Contender<Map<std::uint32_t>> cudpp_compacting_table();

}  // namespace bench
