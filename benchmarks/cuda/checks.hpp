// Checks, on the card, of answers about `Repeats`. They need no reference table: a value is its row, and so shows which
// key it belongs to. Each returns 0 only if all is right, and no wrong answer makes it read out of bounds.
#pragma once

#include <cstddef>
#include <cstdint>

#include "workload.hpp"

namespace bench {

/// Counts the queries whose answer is not one of their key's values, or is a value below `earliest_row`.
std::size_t count_wrong_values(const Repeats& input, const Words& found, std::size_t earliest_row = 0);

/// Counts the queries whose id is out of range or is also another key's. Every key is queried and there are as many ids
/// as keys, so a key with two ids shows too.
std::size_t count_wrong_ids(const Repeats& input, const Words& ids);

/// Counts the faults in `size` values that should be all of the input's, by ascending key and then in input order.
std::size_t count_misplaced_values(const Repeats& input, const std::uint32_t* values, std::size_t size);

/// Counts the queries whose offset and count are not exactly their key's run in `values`, given that it is in order.
std::size_t count_wrong_runs(const Repeats& input, const Words& runs, const std::uint32_t* values, std::size_t size);

/// Counts the faults in the first `size` of `pairs`, which should be all of the input's, in any order.
std::size_t count_wrong_pairs(const Repeats& input, const Pairs& pairs, std::size_t size);

}  // namespace bench
