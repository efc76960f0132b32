#pragma once

#include <vector>

#include "contender.hpp"
#include "mutable_map.hpp"

namespace bench {

/// cuCollections' `static_map` with erasing, in the settings that can win at this load. `Word` has 32 or 64 bits.
template <class Word> std::vector<Contender<MutableMap<Word>>> cuco_mutable_maps(double slots_per_key);

}  // namespace bench
