#pragma once

#include <atomic>
#include <functional>
#include <utility>

#include "device/meter.hpp"

namespace bench {

/// Its counter is a function of the milliseconds, which pass only by sleeping.
class FakeMeter final : public Meter {
 public:
  using Counter = std::function<std::uint64_t(std::uint64_t ms)>;

  explicit FakeMeter(Counter counter) : counter_{std::move(counter)} {}

  std::uint64_t millijoules() override { return counter_(ms_); }
  Clock::time_point now() override { return Clock::time_point{std::chrono::milliseconds(ms_)}; }
  void sleep(Clock::duration duration) override { ms_ += duration / std::chrono::milliseconds(1); }

 private:
  Counter counter_;
  std::atomic<std::uint64_t> ms_{0};
};

/// 300 watts, counted every `period` milliseconds.
inline FakeMeter::Counter steady(std::uint64_t period) {
  return [period](std::uint64_t ms) { return 7000 + 300 * (ms - ms % period); };
}

}  // namespace bench
