#pragma once

#include <vector>

#include "contender.hpp"
#include "pair_store.hpp"

namespace bench {

/// cuCollections' `static_multimap`. The settings that read the most slots in a step, and so suffer least from repeated
/// keys, come first.
std::vector<Contender<PairStore>> cuco_static_multimaps();

}  // namespace bench
