#include "device/timing.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "device/check.hpp"

namespace bench {
namespace {

// The Java benchmark has the same two limits.
constexpr std::size_t MOST_RUNS = 11;
// A poor setting of a peer can take seconds for one call, and is not worth repeating.
constexpr double BUDGET_MS = 500;

using Event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

Event create_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return {event, cudaEventDestroy};
}

Timing time_calls(const std::function<void()>& call, std::size_t most_runs) {
  const Event start = create_event();
  const Event stop = create_event();
  std::vector<double> times;
  for (double spent_ms = 0; times.size() < most_runs && spent_ms < BUDGET_MS; spent_ms += times.back()) {
    check(cudaEventRecord(start.get()), "recording an event");
    call();
    check(cudaEventRecord(stop.get()), "recording an event");
    check(cudaEventSynchronize(stop.get()), "waiting for the timed call");
    check(cudaGetLastError(), "launching the timed call");
    float ms = 0;
    check(cudaEventElapsedTime(&ms, start.get(), stop.get()), "reading the events");
    times.push_back(ms);
  }
  std::sort(times.begin(), times.end());
  return {times[times.size() / 2], int(times.size())};
}

}  // namespace

Timing time_call(const std::function<void()>& call) { return time_calls(call, MOST_RUNS); }

Timing time_one_call(const std::function<void()>& call) { return time_calls(call, 1); }

}  // namespace bench
