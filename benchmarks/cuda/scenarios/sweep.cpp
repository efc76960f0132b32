#include "scenarios/sweep.hpp"

#include <sstream>

#include "device/limits.hpp"
#include "scenarios/map_contest.hpp"

namespace bench {
namespace {

using Comparisons = std::vector<Comparison>;
using Narrow = std::uint32_t;
using Wide = std::uint64_t;

constexpr std::size_t FEWEST_ROWS = 1000;
constexpr double CENTRE_SLOTS_PER_KEY = 1.25;

class Sweep {
 public:
  Sweep(std::size_t keys, bool with_peers) : keys_{keys}, with_peers_{with_peers} {}

  Outcome run() {
    const Limits limits = measure_limits();
    outcome_.parameters = {{"keys", keys_},
                           {"slots_per_key", CENTRE_SLOTS_PER_KEY},
                           {"streaming_gigabytes_per_second", limits.gigabytes_per_second},
                           {"giga_random_reads_per_second", limits.giga_random_reads_per_second},
                           {"giga_random_atomics_per_second", limits.giga_random_atomics_per_second}};
    const Comparisons centre = by_size<Narrow>("32-bit keys");
    by_size<Wide>("64-bit keys");
    by_load(centre);
    by_hit_rate();
    by_other_load<Narrow>("small map's load", keys_ / 100);
    by_other_load<Wide>("64-bit load", keys_ / 10);
    by_pattern();
    by_skewed_size<Narrow>("32-bit Zipf keys");
    by_skewed_size<Wide>("64-bit Zipf keys");
    by_batch();
    return outcome_;
  }

 private:
  /// Returns the largest size's comparisons.
  template <class Word> Comparisons by_size(const char* line) {
    Comparisons last;
    for (std::size_t keys = FEWEST_ROWS; keys <= keys_; keys *= 10) {
      last = visit({line, double(keys)}, [&] { return on_distinct<Word>(keys, CENTRE_SLOTS_PER_KEY); });
    }
    return last;
  }

  void by_load(const Comparisons& centre) {
    for (const double slots : {1.05, CENTRE_SLOTS_PER_KEY, 2.0}) {
      visit({"slots per key", slots},
            [&] { return slots == CENTRE_SLOTS_PER_KEY ? centre : on_distinct<Narrow>(keys_, slots); });
    }
  }

  void by_hit_rate() {
    for (const std::size_t percent : {0, 50, 100}) {
      visit({"percent present", double(percent)}, [&] {
        const std::size_t first = keys_ - keys_ * percent / 100;
        return Comparisons{random_contest(keys_).get("get", shuffled_ids(first, keys_, keys_))};
      });
    }
  }

  void by_pattern() {
    visit({"consecutive keys", double(keys_)},
          [&] { return on_distinct<Narrow>(keys_, CENTRE_SLOTS_PER_KEY, KeyPattern::CONSECUTIVE); });
    visit({"strided keys", double(keys_)},
          [&] { return on_distinct<Narrow>(keys_, CENTRE_SLOTS_PER_KEY, KeyPattern::STRIDED); });
  }

  template <class Word> void by_skewed_size(const char* line) {
    for (std::size_t keys = keys_ / 100; keys <= keys_; keys *= 10) {
      visit({line, double(keys)}, [&] { return random_contest<Word>(keys).on_zipf(); });
    }
  }

  /// The other loads, at a size or a width that is not the centre's.
  template <class Word> void by_other_load(const char* line, std::size_t keys) {
    for (const double slots : {1.05, 2.0}) visit({line, slots}, [&] { return on_distinct<Word>(keys, slots); });
  }

  /// The table has a tenth of the keys, so that the longest batch is ten times as long as it.
  void by_batch() {
    const std::size_t keys = keys_ / 10;
    for (std::size_t rows = FEWEST_ROWS; rows <= keys_; rows *= 10) {
      visit({"query batch", double(rows)}, [&] {
        const MapContest<Narrow> contest = random_contest(keys);
        return Comparisons{contest.get("present", shuffled_ids(0, keys, rows)),
                           contest.get("absent", shuffled_ids(keys, keys, rows))};
      });
    }
  }

  template <class Word = Narrow> MapContest<Word> random_contest(std::size_t keys) const {
    return {keys, CENTRE_SLOTS_PER_KEY, KeyPattern::RANDOM, with_peers_};
  }

  template <class Word>
  Comparisons on_distinct(std::size_t keys, double slots_per_key, KeyPattern pattern = KeyPattern::RANDOM) const {
    return MapContest<Word>{keys, slots_per_key, pattern, with_peers_}.on_distinct();
  }

  /// Records what `compare` yields. A point that fails does not cost the results of the others.
  Comparisons visit(const Point& point, const std::function<Comparisons()>& compare) {
    Comparisons comparisons;
    try {
      comparisons = compare();
    } catch (const std::exception& error) {
      std::ostringstream failure;
      failure << point.line << " at " << point.position << ": " << error.what();
      outcome_.failures.push_back(failure.str());
      cudaGetLastError();
    }
    for (Comparison& comparison : comparisons) {
      comparison.point = point;
      outcome_.comparisons.push_back(comparison);
    }
    return comparisons;
  }

  std::size_t keys_;
  bool with_peers_;
  Outcome outcome_;
};

}  // namespace

Outcome sweep(std::size_t keys, bool with_peers) { return Sweep{keys, with_peers}.run(); }

}  // namespace bench
