#pragma once

#include <string>
#include <utility>
#include <vector>

#include "result.hpp"

namespace bench {

struct Report {
  std::string card;
  std::string driver;
  std::vector<std::pair<std::string, Outcome>> cases;
};

/// Writes every measurement, the peers' slower settings too.
void write_json(const Report& report, const std::string& path);

}  // namespace bench
