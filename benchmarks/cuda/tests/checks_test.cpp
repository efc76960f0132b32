// The checks pass the answers of standard containers, and notice a change to any word of them.
#include "checks.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <vector>

namespace bench {
namespace {

using Word = std::uint32_t;
using ValuesByKey = std::map<Word, std::vector<Word>>;

int failures = 0;

void expect(bool holds, const Repeats& input, const char* claim) {
  if (holds) return;
  failures++;
  std::printf("FAILED with %zu rows of %zu keys: %s\n", input.rows(), input.distinct_keys, claim);
}

ValuesByKey group(const Words& keys) {
  ValuesByKey groups;
  for (Word row = 0; row < keys.size(); row++) groups[keys.data()[row]].push_back(row);
  return groups;
}

/// `count_wrong` must pass `answers` as they are, and fail them with any one word off by one or far out of range.
template <class Check>
void expect_exact(const Repeats& input, const Words& answers, const char* claim, Check count_wrong) {
  bool exact = count_wrong() == 0;
  for (Word* word = answers.data(); word != answers.data() + answers.size(); word++) {
    const Word right = *word;
    for (const Word wrong : {right + 1, right - 1, right ^ 0x8000'0000, ~right}) {
      *word = wrong;
      exact &= count_wrong() > 0;
    }
    *word = right;
  }
  expect(exact, input, claim);
}

void test_workload(std::size_t rows, std::size_t multiplicity) {
  const Repeats input = repeated_keys(rows, multiplicity);
  const ValuesByKey inserted = group(input.pairs.keys);
  const ValuesByKey queried = group(input.queries);
  expect(inserted.size() == input.distinct_keys && queried.size() == input.distinct_keys, input, "keys are counted");
  std::size_t whole_runs = 0;
  std::size_t queried_alike = 0;
  for (const auto& [key, values] : inserted) {
    whole_runs += values.size() == multiplicity;
    queried_alike += queried.count(key) && queried.at(key).size() == values.size();
  }
  expect(whole_runs == rows / multiplicity, input, "keys have the multiplicity");
  expect(queried_alike == inserted.size(), input, "the queries are the inserted keys");

  const Word* keys = input.pairs.keys.data();
  double like_neighbour = 0;
  double like_query = 0;
  for (std::size_t row = 1; row < rows; row++) {
    like_neighbour += keys[row] == keys[row - 1];
    like_query += keys[row] == input.queries.data()[row];
  }
  const auto is_chance = [](double count, double mean) { return std::abs(count - mean) <= 5 * std::sqrt(mean); };
  expect(is_chance(like_neighbour, multiplicity - 1), input, "rows are in random order");
  expect(is_chance(like_query, multiplicity), input, "queries are in another order");
}

void test_map_checks(const Repeats& input) {
  const ValuesByKey groups = group(input.pairs.keys);
  const Words values{input.rows()};
  const Words ids{input.rows()};
  for (std::size_t row = 0; row < input.rows(); row++) {
    const auto found = groups.find(input.queries.data()[row]);
    values.data()[row] = found->second.back();
    ids.data()[row] = Word(std::distance(groups.begin(), found));
  }
  expect_exact(input, ids, "ids", [&] { return count_wrong_ids(input, ids); });
  if (groups.size() == 1) {
    expect_exact(input, values, "last values", [&] { return count_wrong_values(input, values, input.rows() - 1); });
  } else if (groups.size() == input.rows()) {
    expect_exact(input, values, "only values", [&] { return count_wrong_values(input, values); });
  } else {
    values.data()[0] = groups.at(input.queries.data()[0]).front();
    expect(count_wrong_values(input, values) == 0, input, "any of a key's values passes");
  }
}

void test_multivalue_checks(const Repeats& input) {
  const std::size_t rows = input.rows();
  const ValuesByKey groups = group(input.pairs.keys);
  const Pairs sorted{Words{rows}, Words{rows}};
  Word* keys = sorted.keys.data();
  Word* values = sorted.values.data();
  std::map<Word, Word> offsets;
  Word offset = 0;
  for (const auto& [key, run] : groups) {
    offsets[key] = offset;
    std::fill_n(keys + offset, run.size(), key);
    std::copy(run.begin(), run.end(), values + offset);
    offset += Word(run.size());
  }
  const Words runs{2 * rows};
  for (std::size_t row = 0; row < rows; row++) {
    runs.data()[2 * row] = offsets.at(input.queries.data()[row]);
    runs.data()[2 * row + 1] = Word(groups.at(input.queries.data()[row]).size());
  }
  expect_exact(input, sorted.values, "all values", [&] { return count_misplaced_values(input, values, rows); });
  expect_exact(input, runs, "runs", [&] { return count_wrong_runs(input, runs, values, rows); });
  expect_exact(input, sorted.keys, "keys of pairs", [&] { return count_wrong_pairs(input, sorted, rows); });
  expect_exact(input, sorted.values, "values of pairs", [&] { return count_wrong_pairs(input, sorted, rows); });

  expect(count_misplaced_values(input, values, rows - 1) > 0, input, "a lost value fails");
  expect(count_wrong_pairs(input, sorted, rows - 1) > 0, input, "a lost pair fails");
  expect(count_misplaced_values(input, nullptr, rows) > 0, input, "a null array fails");
  expect(count_wrong_runs(input, runs, nullptr, rows) > 0, input, "runs in a null array fail");
  std::swap(keys[0], keys[1]);
  std::swap(values[0], values[1]);
  expect(count_misplaced_values(input, values, rows) > 0, input, "values out of order fail");
  expect(count_wrong_pairs(input, sorted, rows) == 0, input, "pairs pass in any order");
}

}  // namespace
}  // namespace bench

int main() {
  constexpr std::size_t WORKLOAD_ROWS = 100'000;
  for (const std::size_t multiplicity : {1ul, 16ul, 2048ul, WORKLOAD_ROWS}) {
    bench::test_workload(WORKLOAD_ROWS, multiplicity);
  }
  constexpr std::size_t CHECKED_ROWS = 300;
  for (const std::size_t multiplicity : {1ul, 2ul, 16ul, CHECKED_ROWS}) {
    const bench::Repeats input = bench::repeated_keys(CHECKED_ROWS, multiplicity);
    bench::test_map_checks(input);
    bench::test_multivalue_checks(input);
  }
  std::printf("%d failures\n", bench::failures);
  return bench::failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
