#include "cases.hpp"

#include "scenarios/build_and_find.hpp"
#include "scenarios/churn.hpp"
#include "scenarios/energy.hpp"
#include "scenarios/map_operations.hpp"
#include "scenarios/one_key.hpp"
#include "scenarios/repeats.hpp"
#include "scenarios/sweep.hpp"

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
      {"map-32", std::bind(put_and_get<std::uint32_t>, 100'000'000, 1.25, _1)},
      {"map-64", std::bind(put_and_get<std::uint64_t>, 100'000'000, 1.25, _1)},
      {"map-1b", std::bind(all_operations, 1'000'000'000, 1.25, _1)},
      {"updates", std::bind(updates, 100'000'000, 1.25, _1)},
      {"merge-1", std::bind(merges, 100'000'000, 1, 1.25, _1)},
      {"merge-16", std::bind(merges, 100'000'000, 16, 1.25, _1)},
      {"merge-2048", std::bind(merges, 100'000'000, 2048, 1.25, _1)},
      {"churn", std::bind(churn, 100'000'000, 10, 1.25)},
      {"energy", std::bind(energy, 100'000'000, 1.25, _1)},
      {"sweep", std::bind(sweep, 100'000'000, _1)},
  };
}

}  // namespace bench
