#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "device/host_clock.hpp"
#include "device/memory_use.hpp"
#include "model.hpp"
#include "result.hpp"
#include "tables/contender.hpp"
#include "tables/mutable_map.hpp"

namespace bench {

/// One contender's map, and the measuring and checking of calls on it. `measure` reads scratch from the driver, and so
/// needs its trial to be the only one alive. Answers go to `found`, which is as long as any batch of queries.
template <class Word> class MapTrial {
 public:
  MapTrial(const Contender<MutableMap<Word>>& contender, std::size_t keys, double slots_per_key,
           DeviceArray<Word>& found)
      : contender_{contender},
        found_{found},
        map_{contender.create(keys, slots_per_key)},
        free_with_table_{free_bytes()} {}

  Call clear() {
    return [this] { map_->clear(); };
  }
  Call put(const Batch<Word>& batch) { return map_->bind_put(batch.keys.data(), batch.values.data(), batch.rows()); }
  Call merge(const Batch<Word>& batch) {
    return map_->bind_merge(batch.keys.data(), batch.values.data(), batch.rows());
  }
  Call remove(const Batch<Word>& batch) { return map_->bind_remove(batch.keys.data(), batch.rows()); }
  Call get(const Batch<Word>& queries) { return map_->bind_get(queries.keys.data(), found_.data(), queries.rows()); }

  /// The call that is watched for its memory is also the warm-up.
  Measurement measure(std::size_t rows, const Call& restore, const Call& call) {
    restore();
    const std::int64_t scratch_bytes = free_with_table_ - least_free_bytes_during(call);
    found_.poison();
    const Timing timing = time_waiting_call(restore, call);
    return {contender_.library, contender_.setting, rows, timing, std::int64_t(map_->bytes()), scratch_bytes};
  }

  /// Measures a lookup, and checks it and the map's size.
  Measurement measure_get(const Batch<Word>& queries, const Model<Word>& model) {
    Measurement lookup = measure(queries.rows(), [] {}, get(queries));
    lookup.wrong_answers = count_wrong_found(queries, model);
    return lookup;
  }

  /// The queries that the map answers otherwise than the model, and one more if their sizes differ.
  std::size_t count_wrong(const Batch<Word>& queries, const Model<Word>& model) {
    found_.poison();
    get(queries)();
    return count_wrong_found(queries, model);
  }

  /// The same for the answers that the last `get` of these queries left.
  std::size_t count_wrong_found(const Batch<Word>& queries, const Model<Word>& model) const {
    return model.count_wrong(queries, found_) + (map_->size() != model.size());
  }

 private:
  Contender<MutableMap<Word>> contender_;
  DeviceArray<Word>& found_;
  std::unique_ptr<MutableMap<Word>> map_;
  std::int64_t free_with_table_;
};

}  // namespace bench
