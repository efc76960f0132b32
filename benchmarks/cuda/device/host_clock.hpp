#pragma once

#include <functional>

#include "device/timing.hpp"

namespace bench {

/// Times `call`, which waits for its work, by the host's clock. Before each run, `restore` runs to its end untimed.
/// The caller has warmed both up.
Timing time_waiting_call(const std::function<void()>& restore, const std::function<void()>& call);

}  // namespace bench
