#pragma once

#include <cstddef>

#include "result.hpp"

namespace bench {

/// Builds the compacting and the multivalue table from keys that each come `multiplicity` times, then looks up as many
/// present keys. Every table is sized for all the rows.
Outcome repeats(std::size_t rows, std::size_t multiplicity, double slots_per_key, bool with_peers);

}  // namespace bench
