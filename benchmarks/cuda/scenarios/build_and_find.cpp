#include "scenarios/build_and_find.hpp"

#include "scenarios/trial.hpp"
#include "tables/cuco_static_map.hpp"
#include "tables/cudpp_basic_table.hpp"
#include "workload.hpp"

namespace bench {
namespace {

using MapContender = Contender<Map<std::uint32_t>>;

// In a fuller table, linear probing walks over a thousand slots for each absent key.
constexpr double LEAST_LINEAR_SLOTS_PER_KEY = 1.05;

struct Arrays {
  Pairs pairs;
  Queries present;
  Queries absent;
  Words found;
};

struct Measurements {
  Measurement insert;
  Measurement present;
  Measurement absent;
};

Measurements measure(const MapContender& contender, Arrays& arrays, double slots_per_key) {
  Trial trial{contender, arrays.pairs, slots_per_key};
  const auto measure_lookup = [&](const Queries& queries) {
    Measurement lookup = trial.find(queries.keys, arrays.found);
    lookup.wrong_answers = count_wrong(queries, arrays.found);
    return lookup;
  };
  // Braces evaluate in order.
  return {trial.insert(), measure_lookup(arrays.present), measure_lookup(arrays.absent)};
}

}  // namespace

Outcome build_and_find(std::size_t keys, double slots_per_key, bool with_peers) {
  Arrays arrays{random_pairs(keys), present_queries(keys), absent_queries(keys), Words{keys}};
  const Measurements ours = measure(cudpp_basic_table(), arrays, slots_per_key);
  Comparison insert{"insert", ours.insert, {}};
  Comparison present{"present", ours.present, {}};
  Comparison absent{"absent", ours.absent, {}};
  if (with_peers) {
    for (const MapContender& contender : cuco_static_maps()) {
      if (slots_per_key < LEAST_LINEAR_SLOTS_PER_KEY && contender.setting.rfind("linear", 0) == 0) continue;
      const Measurements peer = measure(contender, arrays, slots_per_key);
      insert.peers.push_back(peer.insert);
      present.peers.push_back(peer.present);
      absent.peers.push_back(peer.absent);
    }
  }
  return {{{"keys", keys}, {"slots_per_key", slots_per_key}}, {insert, present, absent}};
}

}  // namespace bench
