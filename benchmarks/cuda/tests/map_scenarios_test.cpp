// The scenarios of `MutableMap` pass a standard container, and notice one that skips a row of any operation.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <unordered_map>

#include "device/limits.hpp"
#include "scenarios/churn.hpp"
#include "scenarios/energy.hpp"
#include "scenarios/map_operations.hpp"
#include "scenarios/sweep.hpp"
#include "tables/bulk_map.hpp"
#include "tables/cuco_mutable_map.hpp"
#include "tests/fake_meter.hpp"

namespace bench {
namespace {

enum class Fault { NONE, PUT, MERGE, REMOVE, GET };

Fault fault = Fault::NONE;

/// It refuses what would stall or break a peer: a reserved key, or more keys than it was sized for.
template <class Word> class StandardMap final : public MutableMap<Word> {
 public:
  explicit StandardMap(std::size_t keys) : most_keys_{keys} {}

  void clear() override { map_.clear(); }

  Call bind_put(const Word* keys, const Word* values, std::size_t count) override {
    return bind(Fault::PUT, keys, count, [=](std::size_t row) { map_[keys[row]] = values[row]; });
  }

  Call bind_merge(const Word* keys, const Word* values, std::size_t count) override {
    return bind(Fault::MERGE, keys, count, [=](std::size_t row) { map_[keys[row]] += values[row]; });
  }

  Call bind_remove(const Word* keys, std::size_t count) override {
    return bind(Fault::REMOVE, keys, count, [=](std::size_t row) { map_.erase(keys[row]); });
  }

  Call bind_get(const Word* keys, Word* values, std::size_t count) override {
    return bind(Fault::GET, keys, count, [=](std::size_t row) {
      const auto found = map_.find(keys[row]);
      values[row] = found == map_.end() ? MutableMap<Word>::NOT_FOUND : found->second;
    });
  }

  std::size_t size() const override { return map_.size(); }
  std::size_t bytes() const override { return most_keys_ * 2 * sizeof(Word); }

 private:
  template <class Apply> Call bind(Fault operation, const Word* keys, std::size_t count, Apply apply) {
    return [=] {
      for (std::size_t row = fault == operation; row < count; row++) {
        if (keys[row] >= MutableMap<Word>::ERASED) throw std::runtime_error("a key is reserved");
        apply(row);
      }
      if (fault == Fault::NONE && size() > most_keys_) throw std::runtime_error("the map is too small");
    };
  }

  std::size_t most_keys_;
  std::unordered_map<Word, Word> map_;
};

}  // namespace

Limits measure_limits() { return {}; }

std::unique_ptr<Meter> open_meter() { return std::make_unique<FakeMeter>(steady(100)); }

template <class Word> Contender<MutableMap<Word>> bulk_map() {
  return {"standard", "unordered_map",
          [](std::size_t keys, double) { return std::make_unique<StandardMap<Word>>(keys); }};
}

template <class Word> std::vector<Contender<MutableMap<Word>>> cuco_mutable_maps(double) { return {bulk_map<Word>()}; }

template Contender<MutableMap<std::uint32_t>> bulk_map();
template Contender<MutableMap<std::uint64_t>> bulk_map();
template std::vector<Contender<MutableMap<std::uint32_t>>> cuco_mutable_maps(double);
template std::vector<Contender<MutableMap<std::uint64_t>>> cuco_mutable_maps(double);

namespace {

int failures = 0;

void expect_exact(const char* scenario, std::initializer_list<Fault> faults, const std::function<Outcome()>& run) {
  const auto expect = [&](Fault injected) {
    fault = injected;
    const Outcome outcome = run();
    if (outcome.failures.empty() && (outcome.wrong_answers() == 0) == (injected == Fault::NONE)) return;
    failures++;
    std::printf("FAILED: %s with fault %d\n", scenario, int(injected));
  };
  expect(Fault::NONE);
  for (const Fault injected : faults) expect(injected);
}

}  // namespace
}  // namespace bench

int main() {
  using namespace bench;
  constexpr std::size_t KEYS = 1000;
  constexpr double LOAD = 1.25;
  expect_exact("32 bits", {Fault::PUT, Fault::GET}, [] { return put_and_get<std::uint32_t>(KEYS, LOAD, true); });
  expect_exact("64 bits", {Fault::PUT, Fault::GET}, [] { return put_and_get<std::uint64_t>(KEYS, LOAD, true); });
  expect_exact("updates", {Fault::PUT, Fault::REMOVE}, [] { return updates(KEYS, LOAD, true); });
  expect_exact("distinct merges", {Fault::MERGE}, [] { return merges(KEYS, 1, LOAD, true); });
  expect_exact("repeated merges", {Fault::MERGE}, [] { return merges(KEYS, 16, LOAD, true); });
  expect_exact("churn", {Fault::PUT, Fault::REMOVE}, [] { return churn(KEYS, 10, LOAD); });
  expect_exact("energy", {Fault::PUT, Fault::GET}, [] { return energy(KEYS, LOAD, true); });
  expect_exact("sweep", {Fault::GET}, [] { return sweep(10 * KEYS, true); });
  std::printf("%d failures\n", failures);
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
