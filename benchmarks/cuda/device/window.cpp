#include "device/window.hpp"

#include <algorithm>
#include <future>
#include <stdexcept>

namespace bench {
namespace {

using namespace std::chrono_literals;
using Clock = Meter::Clock;

// Lets the card's power follow a change of work before a window opens.
constexpr Clock::duration SETTLING = 50ms;
// The error of a noted moment, beside the time that a reading takes.
constexpr Clock::duration POLLING_INTERVAL = 1ms;
// Polling resumes this long before a window's end, so as not to miss a change that is due just then.
constexpr Clock::duration POLLING_LEAD = 20ms;
// Many periods of any counter that works.
constexpr Clock::duration PATIENCE = 2s;

/// A moment at which the counter changed.
struct Tick {
  std::uint64_t millijoules;
  Clock::time_point time;
};

/// Under frequent polling a reading may fail. A change counts only between two good readings in a row, since its moment
/// is otherwise unknown.
Tick next_tick(Meter& meter) {
  const Clock::time_point deadline = meter.now() + PATIENCE;
  for (std::uint64_t previous = 0;; meter.sleep(POLLING_INTERVAL)) {
    const Tick tick{meter.millijoules(), meter.now()};
    if (0 < previous && previous < tick.millijoules) return tick;
    if (tick.time >= deadline) throw std::runtime_error("the energy counter does not advance");
    previous = tick.millijoules;
  }
}

double milliseconds(Clock::duration duration) { return std::chrono::duration<double, std::milli>(duration).count(); }

}  // namespace

Span watch(Meter& meter, Clock::duration length) {
  meter.sleep(SETTLING);
  const Tick first = next_tick(meter);
  meter.sleep(std::max(length, POLLING_LEAD) - POLLING_LEAD);
  const Tick last = next_tick(meter);
  if (last.millijoules <= first.millijoules) throw std::runtime_error("the energy counter went back");
  return {first.time, last.time, (last.millijoules - first.millijoules) / milliseconds(last.time - first.time)};
}

Window window_of(const std::vector<Clock::time_point>& bounds, const Span& span) {
  const auto first = std::upper_bound(bounds.begin(), bounds.end(), span.start) - 1;
  const auto last = std::lower_bound(bounds.begin(), bounds.end(), span.end);
  const std::size_t runs = last - first;
  return {runs, milliseconds(*last - *first) / runs, span.watts};
}

Window measure_window(Meter& meter, Clock::duration length, const std::function<void()>& call) {
  std::vector<Clock::time_point> bounds{meter.now()};
  std::future<Span> span = std::async(std::launch::async, [&] { return watch(meter, length); });
  for (bool watched = false; !watched;) {
    call();
    // In this order, the last bound is not before the span's end.
    watched = span.wait_for(0s) == std::future_status::ready;
    bounds.push_back(meter.now());
  }
  return window_of(bounds, span.get());
}

}  // namespace bench
