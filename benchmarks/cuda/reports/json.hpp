#pragma once

#include <string>

#include "result.hpp"

namespace bench {

/// One case, and where it ran.
struct Report {
  std::string card;
  std::string driver;
  std::string case_name;
  Outcome outcome;
};

/// Writes every measurement, the peers' slower settings too, to `folder`/<case>.json.
void write_json(const Report& report, const std::string& folder);

}  // namespace bench
