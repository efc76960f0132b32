#pragma once

#include <functional>
#include <string>
#include <vector>

#include "result.hpp"

namespace bench {

/// A scenario with its parameters set, under the name that selects it on the command line.
struct Case {
  std::string name;
  std::function<Outcome(bool with_peers)> run;
};

/// Every case, in the order in which they run when none is named.
std::vector<Case> all_cases();

}  // namespace bench
