#include "device/memory_use.hpp"

#include <algorithm>
#include <chrono>
#include <future>

#include "device/check.hpp"

namespace bench {
namespace {

// Scratch that a call returns to the driver shows only while the call runs. This is far shorter than any call whose
// scratch matters, and long enough to leave the driver's lock to the call.
constexpr std::chrono::microseconds SAMPLING_INTERVAL{100};

std::int64_t free_bytes_now() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the free memory");
  return std::int64_t(free);
}

}  // namespace

std::int64_t free_bytes() {
  check(cudaDeviceSynchronize(), "waiting for the card");
  return free_bytes_now();
}

std::int64_t least_free_bytes_during(const std::function<void()>& call) {
  std::future<std::int64_t> sampled;
  {
    // The sampler stops when this promise dies, so also when the call throws.
    std::promise<void> running;
    sampled = std::async(std::launch::async, [ended = running.get_future()] {
      std::int64_t least = free_bytes_now();
      while (ended.wait_for(SAMPLING_INTERVAL) == std::future_status::timeout) {
        least = std::min(least, free_bytes_now());
      }
      return least;
    });
    call();
    check(cudaDeviceSynchronize(), "waiting for the call");
  }
  return std::min(sampled.get(), free_bytes_now());
}

}  // namespace bench
