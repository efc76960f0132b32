// Each kind of table on `Repeats`: measured, and checked by what that kind promises.
#pragma once

#include <cstddef>
#include <cstdint>

#include "result.hpp"
#include "tables/contender.hpp"
#include "tables/map.hpp"
#include "tables/pair_store.hpp"
#include "workload.hpp"

namespace bench {

struct InsertAndRetrieve {
  Measurement insert;
  Measurement retrieve;
};

/// The map may keep any of a key's values from `earliest_row` on.
InsertAndRetrieve try_map(const Contender<Map<std::uint32_t>>& contender, const Repeats& input, double slots_per_key,
                          std::size_t earliest_row = 0);

InsertAndRetrieve try_compacting(const Repeats& input, double slots_per_key);

InsertAndRetrieve try_multivalue(const Repeats& input, double slots_per_key);

/// Times a single insert, since its cost for each pair grows with the multiplicity.
Measurement try_multimap(const Contender<PairStore>& contender, const Repeats& input, double slots_per_key);

Measurement try_sort(const Repeats& input);

}  // namespace bench
