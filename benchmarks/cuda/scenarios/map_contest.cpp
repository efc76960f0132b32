#include "scenarios/map_contest.hpp"

#include <algorithm>
#include <utility>

#include "tables/bulk_map.hpp"
#include "tables/cuco_mutable_map.hpp"

namespace bench {
namespace {

// The host has slow spells that outlast all calls of a short trial, so those trials take turns several times.
constexpr std::size_t SHORT_TRIAL_KEYS = 1'000'000, SHORT_TRIAL_ROUNDS = 5;

/// The round with the median time, and the wrong answers of all.
Measurement median_round(std::vector<Measurement> rounds) {
  std::sort(rounds.begin(), rounds.end(),
            [](const auto& one, const auto& other) { return one.timing.median_ms < other.timing.median_ms; });
  Measurement median = rounds[rounds.size() / 2];
  median.wrong_answers = 0;
  for (const Measurement& round : rounds) median.wrong_answers += round.wrong_answers;
  return median;
}

Call in_turn(Call first, Call second) {
  return [first = std::move(first), second = std::move(second)] {
    first();
    second();
  };
}

}  // namespace

template <class Word>
MapContest<Word>::MapContest(std::size_t keys, double slots_per_key, KeyPattern pattern, bool with_peers)
    : slots_per_key_{slots_per_key},
      pattern_{pattern},
      with_peers_{with_peers},
      all_{ascending_ids(0, keys), pattern} {}

template <class Word> Comparison MapContest<Word>::put(const std::string& operation, Ids rows) const {
  const Batch<Word> batch{std::move(rows), pattern_};
  Model<Word> after{all_.rows()};
  after.put(batch);
  return compare_write(operation, after, [&](MapTrial<Word>& trial) {
    return trial.measure(batch.rows(), [] {}, in_turn(trial.clear(), trial.put(batch)));
  });
}

template <class Word> Comparison MapContest<Word>::merge(const std::string& operation, Ids rows) const {
  const Batch<Word> batch{std::move(rows), pattern_};
  Model<Word> after{all_.rows()};
  after.merge(batch);
  return compare_write(operation, after, [&](MapTrial<Word>& trial) {
    return trial.measure(batch.rows(), [] {}, in_turn(trial.clear(), trial.merge(batch)));
  });
}

template <class Word> Comparison MapContest<Word>::put_more(const std::string& operation, std::size_t rows) const {
  const Batch<Word> contents{ascending_ids(0, all_.rows() - rows), pattern_};
  const Batch<Word> batch{ascending_ids(contents.rows(), rows), pattern_};
  Model<Word> after{all_.rows()};
  after.put(all_);
  return compare_write(operation, after, [&](MapTrial<Word>& trial) {
    return trial.measure(rows, in_turn(trial.clear(), trial.put(contents)), trial.put(batch));
  });
}

template <class Word> Comparison MapContest<Word>::remove(const std::string& operation, Ids rows) const {
  const Batch<Word> batch{std::move(rows), pattern_};
  Model<Word> after{all_.rows()};
  after.put(all_);
  after.remove(batch);
  return compare_write(operation, after, [&](MapTrial<Word>& trial) {
    return trial.measure(batch.rows(), in_turn(trial.clear(), trial.put(all_)), trial.remove(batch));
  });
}

template <class Word> Comparison MapContest<Word>::get(const std::string& operation, Ids rows) const {
  const Batch<Word> queries{std::move(rows), pattern_};
  Model<Word> full{2 * all_.rows()};
  full.put(all_);
  return compare(operation, queries.rows(), [&](MapTrial<Word>& trial) {
    trial.put(all_)();
    return trial.measure_get(queries, full);
  });
}

template <class Word> std::vector<Comparison> MapContest<Word>::on_distinct() const {
  const std::size_t keys = all_.rows();
  return {put("put", ascending_ids(0, keys)), get("present", shuffled_ids(0, keys, keys)),
          get("absent", shuffled_ids(keys, keys, keys)), remove("remove", shuffled_ids(0, keys, keys)),
          merge("merge", ascending_ids(0, keys))};
}

template <class Word> std::vector<Comparison> MapContest<Word>::on_zipf() const {
  const auto rows = [&] { return zipf_ids(all_.rows(), all_.rows()); };
  return {put("put", rows()), get("present", rows()), remove("remove", rows()), merge("merge", rows())};
}

template <class Word> Comparison MapContest<Word>::compare(const std::string& operation, std::size_t query_rows,
                                                           const Measure& measure) const {
  DeviceArray<Word> found{query_rows};
  std::vector<Contender<MutableMap<Word>>> contenders;
  if (with_peers_) contenders = cuco_mutable_maps<Word>(slots_per_key_);
  contenders.insert(contenders.begin(), bulk_map<Word>());
  std::vector<std::vector<Measurement>> rounds(contenders.size());
  for (std::size_t round = 0; round < (query_rows <= SHORT_TRIAL_KEYS ? SHORT_TRIAL_ROUNDS : 1); round++) {
    for (std::size_t index = 0; index < contenders.size(); index++) {
      MapTrial<Word> trial{contenders[index], all_.rows(), slots_per_key_, found};
      rounds[index].push_back(measure(trial));
    }
  }
  Comparison comparison{operation, median_round(rounds[0]), {}};
  std::transform(rounds.begin() + 1, rounds.end(), std::back_inserter(comparison.peers), median_round);
  return comparison;
}

template <class Word> Comparison MapContest<Word>::compare_write(const std::string& operation, const Model<Word>& after,
                                                                 const Measure& measure) const {
  return compare(operation, all_.rows(), [&](MapTrial<Word>& trial) {
    Measurement write = measure(trial);
    write.wrong_answers = trial.count_wrong(all_, after);
    return write;
  });
}

template class MapContest<std::uint32_t>;
template class MapContest<std::uint64_t>;

}  // namespace bench
