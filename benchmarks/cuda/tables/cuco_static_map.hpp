#pragma once

#include <cstdint>
#include <vector>

#include "contender.hpp"
#include "map.hpp"

namespace bench {

/// cuCollections' `static_map`, in every setting worth trying: none is the best at all operations and loads.
std::vector<Contender<Map<std::uint32_t>>> cuco_static_maps();

}  // namespace bench
