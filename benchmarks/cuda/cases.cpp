#include "cases.hpp"

#include "scenarios/build_and_find.hpp"
#include "scenarios/one_key.hpp"
#include "scenarios/repeats.hpp"

namespace bench {

std::vector<Case> all_cases() {
  using std::placeholders::_1;
  return {
      {"1m", std::bind(build_and_find, 1'000'000, 1.25, _1)},
      {"10m", std::bind(build_and_find, 10'000'000, 1.25, _1)},
      {"100m", std::bind(build_and_find, 100'000'000, 1.25, _1)},
      {"100m-tight", std::bind(build_and_find, 100'000'000, 1.02, _1)},
      {"1b", std::bind(build_and_find, 1'000'000'000, 1.25, _1)},
      {"repeats-1", std::bind(repeats, 100'000'000, 1, 1.25, _1)},
      {"repeats-16", std::bind(repeats, 100'000'000, 16, 1.25, _1)},
      {"repeats-2048", std::bind(repeats, 100'000'000, 2048, 1.25, _1)},
      {"one-key", std::bind(one_key, 100'000'000, 1.25)},
  };
}

}  // namespace bench
