#pragma once

#include <string>

#include "result.hpp"

namespace bench {

void print_heading();

/// Prints the case's name, then a line for each operation: ours beside the best of the peers.
void print_outcome(const std::string& case_name, const Outcome& outcome);

}  // namespace bench
