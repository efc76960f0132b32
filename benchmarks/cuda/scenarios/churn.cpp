#include "scenarios/churn.hpp"

#include "scenarios/map_trial.hpp"
#include "tables/bulk_map.hpp"

namespace bench {
namespace {

using Word = std::uint32_t;

constexpr std::size_t STEPS_PER_TURNOVER = 10;

Batch<Word> in_order(std::size_t first, std::size_t count) { return {ascending_ids(first, count), KeyPattern::RANDOM}; }

Batch<Word> shuffled(std::size_t first, std::size_t count) {
  return {shuffled_ids(first, count, count), KeyPattern::RANDOM};
}

/// Fills the map, and then removes its oldest keys and puts as many new ones until it holds the ids from `first` on.
void fill_and_turn_over(MapTrial<Word>& trial, std::size_t keys, std::size_t first) {
  const std::size_t step = keys / STEPS_PER_TURNOVER;
  trial.put(in_order(0, keys))();
  for (std::size_t oldest = 0; oldest < first; oldest += step) {
    trial.remove(in_order(oldest, step))();
    trial.put(in_order(oldest + keys, step))();
  }
}

}  // namespace

Outcome churn(std::size_t keys, std::size_t turnovers, double slots_per_key) {
  const std::size_t first = turnovers * keys;
  const Batch<Word> present = shuffled(first, keys);
  const Batch<Word> absent = shuffled(first + keys, keys);
  const Batch<Word> removed = shuffled(first - keys, keys);
  DeviceArray<Word> found{keys};
  Model<Word> model{first + 2 * keys};
  model.put(present);

  const auto measure = [&](const char* setting, const std::function<void(MapTrial<Word>&)>& fill) {
    Contender<MutableMap<Word>> contender = bulk_map<Word>();
    contender.setting = setting;
    MapTrial<Word> trial{contender, keys, slots_per_key, found};
    fill(trial);
    return std::vector{trial.measure_get(present, model), trial.measure_get(absent, model),
                       trial.measure_get(removed, model)};
  };
  const auto churned = measure("after churn", [&](MapTrial<Word>& trial) { fill_and_turn_over(trial, keys, first); });
  const auto fresh = measure("fresh", [&](MapTrial<Word>& trial) { trial.put(in_order(first, keys))(); });
  return {
      {{"keys", keys}, {"turnovers", turnovers}, {"slots_per_key", slots_per_key}},
      {{"present", churned[0], {fresh[0]}}, {"absent", churned[1], {fresh[1]}}, {"removed", churned[2], {fresh[2]}}}};
}

}  // namespace bench
