#include "scenarios/repeats.hpp"

#include "scenarios/repeated_key_trials.hpp"
#include "tables/cuco_static_map.hpp"
#include "tables/cuco_static_multimap.hpp"

namespace bench {
namespace {

// A multimap this slow is bound by walking each key's run, and the later settings take shorter steps.
constexpr double MULTIMAP_LIMIT_MS = 1000;

std::vector<Measurement> try_multimaps(const Repeats& input, double slots_per_key) {
  std::vector<Measurement> inserts;
  for (const auto& contender : cuco_static_multimaps()) {
    inserts.push_back(try_multimap(contender, input, slots_per_key));
    if (inserts.back().timing.median_ms > MULTIMAP_LIMIT_MS) break;
  }
  return inserts;
}

}  // namespace

Outcome repeats(std::size_t rows, std::size_t multiplicity, double slots_per_key, bool with_peers) {
  const Repeats input = repeated_keys(rows, multiplicity);
  const InsertAndRetrieve compacting = try_compacting(input, slots_per_key);
  const InsertAndRetrieve multivalue = try_multivalue(input, slots_per_key);

  std::vector<Measurement> map_inserts, map_finds, multimap_inserts;
  if (with_peers) {
    for (const auto& contender : cuco_static_maps()) {
      const InsertAndRetrieve map = try_map(contender, input, slots_per_key);
      map_inserts.push_back(map.insert);
      map_finds.push_back(map.retrieve);
    }
    multimap_inserts = try_multimaps(input, slots_per_key);
  }

  Outcome outcome{{{"rows", rows}, {"multiplicity", multiplicity}, {"slots_per_key", slots_per_key}},
                  {{"compacting insert", compacting.insert, map_inserts},
                   {"compacting retrieve", compacting.retrieve, map_finds},
                   {"multivalue insert", multivalue.insert, multimap_inserts},
                   {"multivalue retrieve", multivalue.retrieve, map_finds}}};
  if (with_peers) outcome.comparisons.push_back({"multivalue as sort", multivalue.insert, {try_sort(input)}});
  return outcome;
}

}  // namespace bench
