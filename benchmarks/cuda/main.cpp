// Runs libjcuhash beside its peers on one card. The exit status is 0 only if every case ran and every answer was right.
#include <cstdio>
#include <cstdlib>

#include "command_line.hpp"
#include "device/check.hpp"
#include "reports/json.hpp"
#include "reports/text.hpp"

namespace bench {
namespace {

std::string card_name() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0), "looking for a card");
  return properties.name;
}

bool run(const CommandLine& line) {
  const std::string card = card_name();
  std::printf("%s, driver %s\n", card.c_str(), line.driver.c_str());
  print_heading();
  bool passed = true;
  for (const Case& selected : line.cases) {
    // A case that fails, say on a card too small for it, does not cost the results of the others.
    try {
      const Outcome outcome = selected.run(line.with_peers);
      print_outcome(selected.name, outcome);
      passed &= outcome.wrong_answers() == 0 && outcome.failures.empty();
      if (!line.json_folder.empty()) write_json({card, line.driver, selected.name, outcome}, line.json_folder);
    } catch (const std::exception& error) {
      std::printf("%s FAILED: %s\n", selected.name.c_str(), error.what());
      cudaGetLastError();
      passed = false;
    }
  }
  return passed;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  // The arrays are on the first card, so the table must be there too.
  setenv("JCUHASH_DEVICE", "cuda:0", true);
  // A kernel loaded at its first launch would count as that call's scratch.
  setenv("CUDA_MODULE_LOADING", "EAGER", true);
  try {
    return bench::run(bench::parse_command_line(argc, argv)) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
}
