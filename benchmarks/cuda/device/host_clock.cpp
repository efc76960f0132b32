#include "device/host_clock.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include "device/check.hpp"

namespace bench {
namespace {

// Calls of microseconds jitter and are cheap to repeat; calls of milliseconds are neither.
constexpr std::size_t MOST_RUNS = 101;
constexpr double BUDGET_MS = 20;

}  // namespace

Timing time_waiting_call(const std::function<void()>& restore, const std::function<void()>& call) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  double spent_ms = 0;
  // An odd number of runs has a median.
  while (times.size() % 2 == 0 || (times.size() < MOST_RUNS && spent_ms < BUDGET_MS)) {
    restore();
    check(cudaDeviceSynchronize(), "waiting for the state to be restored");
    const Clock::time_point start = Clock::now();
    call();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    check(cudaGetLastError(), "launching the timed call");
    spent_ms += times.back();
  }
  std::sort(times.begin(), times.end());
  return {times[times.size() / 2], int(times.size())};
}

}  // namespace bench
