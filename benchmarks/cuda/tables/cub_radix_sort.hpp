#pragma once

#include "contender.hpp"
#include "pair_store.hpp"

namespace bench {

/// CUB's `DeviceRadixSort::SortPairs`, whose table is its two output arrays. Like our insert, it spares its input.
Contender<PairStore> cub_radix_sort();

}  // namespace bench
