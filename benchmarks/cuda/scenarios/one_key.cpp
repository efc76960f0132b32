#include "scenarios/one_key.hpp"

#include "scenarios/repeated_key_trials.hpp"
#include "tables/cudpp_basic_table.hpp"

namespace bench {

Outcome one_key(std::size_t rows, double slots_per_key) {
  const Repeats single = repeated_keys(rows, rows);
  const Repeats distinct = repeated_keys(rows, 1);
  Outcome outcome{{{"rows", rows}, {"slots_per_key", slots_per_key}}, {}};
  const auto compare = [&](const InsertAndRetrieve& on_single, InsertAndRetrieve on_distinct) {
    const std::string type = on_single.insert.setting;
    on_distinct.insert.setting = on_distinct.retrieve.setting = "distinct keys";
    outcome.comparisons.push_back({type + " insert", on_single.insert, {on_distinct.insert}});
    outcome.comparisons.push_back({type + " retrieve", on_single.retrieve, {on_distinct.retrieve}});
  };
  // Of a repeated key, the basic table must keep the last value.
  compare(try_map(cudpp_basic_table(), single, slots_per_key, rows - 1),
          try_map(cudpp_basic_table(), distinct, slots_per_key));
  compare(try_compacting(single, slots_per_key), try_compacting(distinct, slots_per_key));
  compare(try_multivalue(single, slots_per_key), try_multivalue(distinct, slots_per_key));
  return outcome;
}

}  // namespace bench
