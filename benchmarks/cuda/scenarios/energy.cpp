#include "scenarios/energy.hpp"

#include <deque>

#include "device/window.hpp"
#include "scenarios/map_trial.hpp"
#include "tables/bulk_map.hpp"
#include "tables/cuco_mutable_map.hpp"

namespace bench {
namespace {

using Word = std::uint32_t;

// An even number, since every other round runs backwards so that a steady drift favours nobody.
constexpr std::size_t ROUNDS = 4;
// Much shorter windows scatter by a tenth, and read more than the power that the card can sustain.
constexpr std::chrono::milliseconds WINDOW{1000};

class EnergyContest {
 public:
  EnergyContest(std::size_t keys, double slots_per_key, bool with_peers)
      : meter_{open_meter()}, all_{ascending_ids(0, keys), KeyPattern::RANDOM}, full_{2 * keys}, found_{keys} {
    full_.put(all_);
    if (with_peers) contenders_ = cuco_mutable_maps<Word>(slots_per_key);
    contenders_.insert(contenders_.begin(), bulk_map<Word>());
    for (const auto& contender : contenders_) trials_.emplace_back(contender, keys, slots_per_key, found_);
  }

  /// Leaves every map full.
  EnergyComparison put() {
    const auto bind = [&](MapTrial<Word>& trial) {
      return [clear = trial.clear(), put = trial.put(all_)] {
        clear();
        put();
      };
    };
    return compare("put", bind, [&](MapTrial<Word>& trial) { return trial.count_wrong(all_, full_); });
  }

  /// Looks up as many ids as the maps hold, from `first` on.
  EnergyComparison get(const std::string& operation, std::size_t first) {
    const Batch<Word> queries{shuffled_ids(first, all_.rows(), all_.rows()), KeyPattern::RANDOM};
    const auto bind = [&](MapTrial<Word>& trial) { return trial.get(queries); };
    return compare(operation, bind, [&](MapTrial<Word>& trial) { return trial.count_wrong_found(queries, full_); });
  }

 private:
  EnergyComparison compare(const std::string& operation, const std::function<Call(MapTrial<Word>&)>& bind,
                           const std::function<std::size_t(MapTrial<Word>&)>& count_wrong) {
    const std::size_t count = trials_.size();
    std::vector<Call> calls;
    std::vector<EnergyMeasurement> measured;
    for (std::size_t index = 0; index < count; index++) {
      measured.push_back({contenders_[index].library, contenders_[index].setting, all_.rows()});
      calls.push_back(bind(trials_[index]));
      // The first call fills the library's pool.
      calls.back()();
    }
    // This window warms the card up.
    measure_window(*meter_, WINDOW, calls.front());
    for (std::size_t turn = 0; turn < ROUNDS * count; turn++) {
      const std::size_t index = turn / count % 2 == 0 ? turn % count : count - 1 - turn % count;
      found_.poison();
      measured[index].windows.push_back(measure_window(*meter_, WINDOW, calls[index]));
      check(cudaGetLastError(), "launching the measured call");
      measured[index].wrong_answers += count_wrong(trials_[index]);
    }
    return {operation, measured.front(), {measured.begin() + 1, measured.end()}};
  }

  std::unique_ptr<Meter> meter_;
  Batch<Word> all_;
  Model<Word> full_;
  DeviceArray<Word> found_;
  std::vector<Contender<MutableMap<Word>>> contenders_;
  std::deque<MapTrial<Word>> trials_;
};

}  // namespace

Outcome energy(std::size_t keys, double slots_per_key, bool with_peers) {
  EnergyContest contest{keys, slots_per_key, with_peers};
  const double window_seconds = std::chrono::duration<double>(WINDOW).count();
  Outcome outcome{{{"keys", keys}, {"slots_per_key", slots_per_key}, {"window_seconds", window_seconds}}, {}};
  outcome.energies = {contest.put(), contest.get("present", 0), contest.get("absent", keys)};
  return outcome;
}

}  // namespace bench
