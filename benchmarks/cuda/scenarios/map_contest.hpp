#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "batch.hpp"
#include "result.hpp"
#include "scenarios/map_trial.hpp"

namespace bench {

/// Compares operations of `BulkMap` and its peers, on maps sized for the ids below `keys`. Each operation of each
/// contender gets a new map. After a write, every one of those ids is looked up and checked. `Word` has 32 or 64 bits.
template <class Word> class MapContest {
 public:
  MapContest(std::size_t keys, double slots_per_key, KeyPattern pattern, bool with_peers);

  /// Clears the map and puts the rows.
  Comparison put(const std::string& operation, Ids rows) const;

  /// Clears the map and sums the rows into it.
  Comparison merge(const std::string& operation, Ids rows) const;

  /// Puts the last `rows` keys into a map that holds all the others.
  Comparison put_more(const std::string& operation, std::size_t rows) const;

  /// Removes the rows from a full map.
  Comparison remove(const std::string& operation, Ids rows) const;

  /// Looks the rows up in a full map. Ids from `keys` up to twice that are the absent ones.
  Comparison get(const std::string& operation, Ids rows) const;

  /// `put`, `present`, `absent`, `remove` and `merge` of all keys, each once.
  std::vector<Comparison> on_distinct() const;

  /// The same but for `absent`, on as many draws from the keys by Zipf's law.
  std::vector<Comparison> on_zipf() const;

 private:
  using Measure = std::function<Measurement(MapTrial<Word>&)>;

  Comparison compare(const std::string& operation, std::size_t query_rows, const Measure& measure) const;
  Comparison compare_write(const std::string& operation, const Model<Word>& after, const Measure& measure) const;

  double slots_per_key_;
  KeyPattern pattern_;
  bool with_peers_;
  Batch<Word> all_;
};

}  // namespace bench
