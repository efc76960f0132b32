#include "scenarios/map_operations.hpp"

#include "scenarios/map_contest.hpp"

namespace bench {

template <class Word> Outcome put_and_get(std::size_t keys, double slots_per_key, bool with_peers) {
  const MapContest<Word> contest{keys, slots_per_key, KeyPattern::RANDOM, with_peers};
  return {{{"keys", keys}, {"bits", 8 * sizeof(Word)}, {"slots_per_key", slots_per_key}},
          {contest.put("put", ascending_ids(0, keys)), contest.get("present", shuffled_ids(0, keys, keys)),
           contest.get("absent", shuffled_ids(keys, keys, keys))}};
}

template Outcome put_and_get<std::uint32_t>(std::size_t, double, bool);
template Outcome put_and_get<std::uint64_t>(std::size_t, double, bool);

Outcome all_operations(std::size_t keys, double slots_per_key, bool with_peers) {
  const MapContest<std::uint32_t> contest{keys, slots_per_key, KeyPattern::RANDOM, with_peers};
  return {{{"keys", keys}, {"slots_per_key", slots_per_key}}, contest.on_distinct()};
}

Outcome updates(std::size_t keys, double slots_per_key, bool with_peers) {
  const MapContest<std::uint32_t> contest{keys, slots_per_key, KeyPattern::RANDOM, with_peers};
  return {{{"keys", keys}, {"slots_per_key", slots_per_key}},
          {contest.put_more("put last tenth", keys / 10), contest.put_more("put last half", keys / 2),
           contest.remove("remove", shuffled_ids(0, keys, keys))}};
}

Outcome merges(std::size_t rows, std::size_t multiplicity, double slots_per_key, bool with_peers) {
  const std::size_t keys = (rows + multiplicity - 1) / multiplicity;
  const auto merge = [&](const char* operation, std::size_t sized_for) {
    const MapContest<std::uint32_t> contest{sized_for, slots_per_key, KeyPattern::RANDOM, with_peers};
    return contest.merge(operation, shuffled_ids(0, keys, rows));
  };
  Outcome outcome{{{"rows", rows}, {"multiplicity", multiplicity}, {"slots_per_key", slots_per_key}},
                  {merge("merge", rows)}};
  if (keys < rows) outcome.comparisons.push_back(merge("merge, small map", keys));
  return outcome;
}

}  // namespace bench
