#pragma once

#include <string>

#include "result.hpp"

namespace bench {

void print_heading();

/// Prints the case's name, then a line for each operation: ours beside the best of the peers. A sweep gets a
/// line for each point, with only the speedups.
void print_outcome(const std::string& case_name, const Outcome& outcome);

}  // namespace bench
