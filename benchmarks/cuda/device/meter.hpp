#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>

namespace bench {

/// An energy counter, and the clock by which it is read. Two threads use the clock at once.
class Meter {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~Meter() = default;

  /// Zero where this one reading failed.
  virtual std::uint64_t millijoules() = 0;

  virtual Clock::time_point now() { return Clock::now(); }
  virtual void sleep(Clock::duration duration) { std::this_thread::sleep_for(duration); }
};

/// The first card's counter, from the driver's library NVML, which only this call loads. Throws where there is none.
std::unique_ptr<Meter> open_meter();

}  // namespace bench
