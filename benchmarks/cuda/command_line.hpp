#pragma once

#include <string>
#include <vector>

#include "cases.hpp"

namespace bench {

struct CommandLine {
  /// The folder that gets a JSON file for each case; empty for none.
  std::string json_folder;
  /// The driver's release, for the report: the CUDA runtime does not tell it.
  std::string driver = "unknown";
  bool with_peers = true;
  std::vector<Case> cases;
};

/// Throws `std::invalid_argument`, with the usage, for an unknown option or case.
CommandLine parse_command_line(int argc, char** argv);

}  // namespace bench
