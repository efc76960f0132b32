#include "command_line.hpp"

#include <getopt.h>

#include <algorithm>
#include <stdexcept>

namespace bench {
namespace {

std::string usage() {
  std::string text = "usage: jcuhash-bench [--json FOLDER] [--driver RELEASE] [--no-peers] [CASE...]\ncases:";
  for (const Case& known : all_cases()) text += " " + known.name;
  return text;
}

Case case_named(const std::string& name) {
  const std::vector<Case> cases = all_cases();
  const auto found = std::find_if(cases.begin(), cases.end(), [&](const Case& known) { return known.name == name; });
  if (found == cases.end()) throw std::invalid_argument("no case is named " + name + "\n" + usage());
  return *found;
}

}  // namespace

CommandLine parse_command_line(int argc, char** argv) {
  const option options[] = {{"json", required_argument, nullptr, 'j'},
                            {"driver", required_argument, nullptr, 'd'},
                            {"no-peers", no_argument, nullptr, 'n'},
                            {}};
  CommandLine line;
  for (int letter; (letter = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
    switch (letter) {
      case 'j': line.json_folder = optarg; break;
      case 'd': line.driver = optarg; break;
      case 'n': line.with_peers = false; break;
      default: throw std::invalid_argument(usage());
    }
  }
  for (int i = optind; i < argc; i++) line.cases.push_back(case_named(argv[i]));
  if (line.cases.empty()) line.cases = all_cases();
  return line;
}

}  // namespace bench
