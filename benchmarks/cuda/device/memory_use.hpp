// Memory as the driver counts it, whatever a library claims. The driver hands it out in steps of 2 MB, and a memory
// pool grows in larger ones. Another process on the card spoils the figures.
#pragma once

#include <cstdint>
#include <functional>

namespace bench {

/// The card's free bytes, once all work on it is done.
std::int64_t free_bytes();

/// Runs `call` to its end, and returns the least that was free meanwhile or afterwards.
std::int64_t least_free_bytes_during(const std::function<void()>& call);

}  // namespace bench
