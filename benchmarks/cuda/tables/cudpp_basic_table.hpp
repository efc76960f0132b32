#pragma once

#include <cstdint>

#include "contender.hpp"
#include "map.hpp"

namespace bench {

/// Our `CUDPP_BASIC_HASH_TABLE`, through the C functions of libjcuhash.
Contender<Map<std::uint32_t>> cudpp_basic_table();

}  // namespace bench
