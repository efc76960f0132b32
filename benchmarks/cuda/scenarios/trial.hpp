#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <type_traits>

#include "device/memory_use.hpp"
#include "result.hpp"
#include "tables/contender.hpp"
#include "tables/pair_store.hpp"
#include "workload.hpp"

namespace bench {

/// One contender's table, sized for `pairs`, and the measuring of calls on it. Only one trial may live at a time, since
/// memory is read from the driver.
template <class Table> class Trial {
 public:
  Trial(const Contender<Table>& contender, const Pairs& pairs, double slots_per_key)
      : contender_{contender}, pairs_{pairs} {
    rehearse(slots_per_key);
    free_before_ = free_bytes();
    table_ = contender.create(rows(), slots_per_key);
    free_with_table_ = free_bytes();
  }

  const Table& table() const { return *table_; }

  /// As in `find`, the call that is watched for its memory is also the warm-up.
  Measurement insert() {
    const auto call = [&] { build(*table_, rows()); };
    const std::int64_t least_free = least_free_bytes_during(call);
    return measurement(time_call(call), least_free);
  }

  /// For an insert too slow to repeat. Its scratch is what it leaves in the pool.
  Measurement insert_once() {
    const Timing timing = time_one_call([&] { build(*table_, rows()); });
    return measurement(timing, free_bytes());
  }

  /// Looks up as many keys as there are pairs, in what the last timed insert built.
  Measurement find(const Words& keys, Words& found) {
    const auto call = [&] { table_->find(keys.data(), found.data(), rows()); };
    const std::int64_t least_free = least_free_bytes_during(call);
    found.poison();
    return measurement(time_call(call), least_free);
  }

 private:
  // Enough to make a library set itself up.
  static constexpr std::size_t REHEARSAL_ROWS = 1024;
  // A multivalue table's offset and count.
  static constexpr std::size_t MOST_WORDS_PER_ANSWER = 2;

  std::size_t rows() const { return pairs_.keys.size(); }

  void build(Table& table, std::size_t count) const { table.build(pairs_.keys.data(), pairs_.values.data(), count); }

  /// Uses a small table once, so that what a library takes once for the process counts as neither table nor scratch.
  void rehearse(double slots_per_key) const {
    const std::size_t count = std::min(REHEARSAL_ROWS, rows());
    const auto table = contender_.create(count, slots_per_key);
    build(*table, count);
    if constexpr (!std::is_same_v<Table, PairStore>) {
      const Words found{count * MOST_WORDS_PER_ANSWER};
      table->find(pairs_.keys.data(), found.data(), count);
      check(cudaDeviceSynchronize(), "waiting for the rehearsal");
    }
  }

  Measurement measurement(Timing timing, std::int64_t least_free) const {
    const std::int64_t table_bytes = free_before_ - free_with_table_;
    return {contender_.library, contender_.setting, rows(), timing, table_bytes, free_with_table_ - least_free};
  }

  Contender<Table> contender_;
  const Pairs& pairs_;
  std::unique_ptr<Table> table_;
  std::int64_t free_before_;
  std::int64_t free_with_table_;
};

}  // namespace bench
