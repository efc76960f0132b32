// Windows on a fake counter, and the figures that follow from them.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "device/window.hpp"
#include "result.hpp"
#include "tests/fake_meter.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

constexpr auto LENGTH = 500ms;

int failures = 0;

void expect(bool holds, const char* claim) {
  if (holds) return;
  failures++;
  std::printf("FAILED: %s\n", claim);
}

bool near(double value, double expected) { return std::abs(value - expected) <= 1e-3 * expected; }

Meter::Clock::time_point at(int ms) { return Meter::Clock::time_point{std::chrono::milliseconds(ms)}; }

bool spans(const FakeMeter::Counter& counter, int start, int end) {
  FakeMeter meter{counter};
  const Span span = watch(meter, LENGTH);
  return span.start == at(start) && span.end == at(end) && near(span.watts, 300);
}

bool throws(const FakeMeter::Counter& counter, const std::function<void()>& call) {
  FakeMeter meter{counter};
  try {
    measure_window(meter, LENGTH, call);
    return false;
  } catch (const std::runtime_error&) {
    return true;
  }
}

void test_spans() {
  expect(spans(steady(100), 100, 600) && spans(steady(20), 60, 560) && spans(steady(73), 73, 584),
         "a span starts and ends on a change");
  expect(spans([](std::uint64_t ms) { return 95 <= ms && ms < 105 ? 0 : steady(100)(ms); }, 200, 700),
         "a change during failed readings is passed over");
}

void test_windows() {
  const Window window = window_of({at(0), at(90), at(290), at(490), at(690), at(2000)}, {at(100), at(600), 300});
  expect(window.runs == 3 && near(window.ms_per_run, 200) && near(window.joules_per_run(), 60),
         "a run takes the watts times the time of the calls in the span");

  FakeMeter meter{steady(100)};
  const Window measured = measure_window(meter, LENGTH, [] {});
  expect(measured.runs > 0 && near(measured.watts, 300), "the calls last for the whole span");

  expect(throws([](std::uint64_t) { return 5; }, [] {}), "a stuck counter throws");
  expect(throws([](std::uint64_t ms) { return ms < 300 ? steady(100)(ms) : ms; }, [] {}), "a restarted counter throws");
  expect(throws(steady(100), [] { throw std::runtime_error("failed"); }), "a failed call ends the window");
}

void test_figures() {
  const Estimate four = estimate({1, 2, 3, 6});
  expect(near(four.mean, 3) && near(four.margin, 3.437), "the margin of four samples");
  expect(near(estimate({1, 2, 3, 4, 5, 6, 7, 8, 9, 10}).margin, 2.166), "the margin of ten samples");

  constexpr std::size_t ROWS = 100'000'000;
  const EnergyComparison comparison{
      "put",
      {"ours", "", ROWS, {{100, 2, 500}, {100, 2, 600}}},
      {{"peer", "fast", ROWS, {{50, 4, 700}, {50, 4, 700}}}, {"peer", "frugal", ROWS, {{40, 5, 400}, {40, 5, 480}}}}};
  expect(near(comparison.ours.joules_per_billion_keys().mean, 11), "joules are scaled to a billion keys");
  expect(comparison.best_peer()->setting == "frugal", "the best peer takes the least energy");
  const Estimate ratio = comparison.ratio_of(*comparison.best_peer());
  expect(near(ratio.mean, 2) && ratio.margin < 1e-9, "the ratio pairs the windows of a round");
}

}  // namespace
}  // namespace bench

int main() {
  using namespace bench;
  test_spans();
  test_windows();
  test_figures();
  std::printf("%d failures\n", failures);
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
