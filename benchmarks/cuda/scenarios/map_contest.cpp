#include "scenarios/map_contest.hpp"

#include <utility>

#include "tables/bulk_map.hpp"
#include "tables/cuco_mutable_map.hpp"

namespace bench {
namespace {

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

template <class Word> Comparison MapContest<Word>::compare(const std::string& operation, std::size_t query_rows,
                                                           const Measure& measure) const {
  DeviceArray<Word> found{query_rows};
  const auto try_contender = [&](const Contender<MutableMap<Word>>& contender) {
    MapTrial<Word> trial{contender, all_.rows(), slots_per_key_, found};
    return measure(trial);
  };
  Comparison comparison{operation, try_contender(bulk_map<Word>()), {}};
  if (with_peers_) {
    for (const auto& peer : cuco_mutable_maps<Word>(slots_per_key_)) comparison.peers.push_back(try_contender(peer));
  }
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
