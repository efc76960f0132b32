#include "scenarios/build_and_find.hpp"

#include <algorithm>

#include "device/memory_use.hpp"
#include "tables/cuco_static_map.hpp"
#include "tables/cudpp_basic_table.hpp"
#include "workload.hpp"

namespace bench {
namespace {

using MapContender = Contender<Map<std::uint32_t>>;

// Enough to make a library set itself up.
constexpr std::size_t REHEARSAL_KEYS = 1024;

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

/// Uses a small table once, so that what a library takes once for the process counts as neither table nor scratch.
void rehearse(const MapContender& contender, const Arrays& arrays, double slots_per_key) {
  const std::size_t keys = std::min(REHEARSAL_KEYS, arrays.pairs.keys.size());
  const auto map = contender.create(keys, slots_per_key);
  map->build(arrays.pairs.keys.data(), arrays.pairs.values.data(), keys);
  map->find(arrays.pairs.keys.data(), arrays.found.data(), keys);
}

Measurements measure(const MapContender& contender, Arrays& arrays, double slots_per_key) {
  rehearse(contender, arrays, slots_per_key);
  const std::size_t keys = arrays.pairs.keys.size();
  const std::int64_t free_before = free_bytes();
  const auto map = contender.create(keys, slots_per_key);
  const std::int64_t free_with_table = free_bytes();

  // The call that is watched for its memory is also the warm-up.
  const auto measure_call = [&](const std::function<void()>& call) {
    const std::int64_t scratch_bytes = free_with_table - least_free_bytes_during(call);
    arrays.found.poison();
    return Measurement{contender.library, contender.setting, keys, time_call(call), free_before - free_with_table,
                       scratch_bytes};
  };
  const auto measure_lookup = [&](const Queries& queries) {
    Measurement lookup = measure_call([&] { map->find(queries.keys.data(), arrays.found.data(), keys); });
    lookup.wrong_answers = count_wrong(queries, arrays.found);
    return lookup;
  };
  // Braces evaluate in order, and the lookups check what the last timed insert built.
  return {measure_call([&] { map->build(arrays.pairs.keys.data(), arrays.pairs.values.data(), keys); }),
          measure_lookup(arrays.present), measure_lookup(arrays.absent)};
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
      const Measurements peer = measure(contender, arrays, slots_per_key);
      insert.peers.push_back(peer.insert);
      present.peers.push_back(peer.present);
      absent.peers.push_back(peer.absent);
    }
  }
  return {{{"keys", keys}, {"slots_per_key", slots_per_key}}, {insert, present, absent}};
}

}  // namespace bench
