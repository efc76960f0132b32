#include "scenarios/repeated_key_trials.hpp"

#include "checks.hpp"
#include "scenarios/trial.hpp"
#include "tables/cub_radix_sort.hpp"
#include "tables/cudpp_compacting_table.hpp"
#include "tables/cudpp_multivalue_table.hpp"

namespace bench {
namespace {

Pairs poisoned_pairs(std::size_t count) {
  Pairs pairs{Words{count}, Words{count}};
  pairs.keys.poison();
  pairs.values.poison();
  return pairs;
}

}  // namespace

InsertAndRetrieve try_map(const Contender<Map<std::uint32_t>>& contender, const Repeats& input, double slots_per_key,
                          std::size_t earliest_row) {
  Words values{input.rows()};
  Trial trial{contender, input.pairs, slots_per_key};
  InsertAndRetrieve measured{trial.insert(), trial.find(input.queries, values)};
  measured.retrieve.wrong_answers = count_wrong_values(input, values, earliest_row);
  return measured;
}

InsertAndRetrieve try_compacting(const Repeats& input, double slots_per_key) {
  Words ids{input.rows()};
  Trial trial{cudpp_compacting_table(), input.pairs, slots_per_key};
  InsertAndRetrieve measured{trial.insert(), trial.find(input.queries, ids)};
  measured.retrieve.wrong_answers = count_wrong_ids(input, ids);
  return measured;
}

InsertAndRetrieve try_multivalue(const Repeats& input, double slots_per_key) {
  Words runs{2 * input.rows()};
  Trial trial{cudpp_multivalue_table(), input.pairs, slots_per_key};
  InsertAndRetrieve measured{trial.insert(), trial.find(input.queries, runs)};
  const MultivalueTable& table = trial.table();
  measured.insert.wrong_answers = count_misplaced_values(input, table.all_values(), table.size());
  measured.retrieve.wrong_answers = count_wrong_runs(input, runs, table.all_values(), table.size());
  return measured;
}

Measurement try_multimap(const Contender<PairStore>& contender, const Repeats& input, double slots_per_key) {
  const Pairs held = poisoned_pairs(input.rows());
  Trial trial{contender, input.pairs, slots_per_key};
  Measurement insert = trial.insert_once();
  const std::size_t size = trial.table().copy_pairs(held.keys.data(), held.values.data());
  insert.wrong_answers = count_wrong_pairs(input, held, size);
  return insert;
}

Measurement try_sort(const Repeats& input) {
  const Pairs held = poisoned_pairs(input.rows());
  Trial trial{cub_radix_sort(), input.pairs, 1.0};
  Measurement sort = trial.insert();
  const std::size_t size = trial.table().copy_pairs(held.keys.data(), held.values.data());
  sort.wrong_answers = count_wrong_pairs(input, held, size) + count_misplaced_values(input, held.values.data(), size);
  return sort;
}

}  // namespace bench
