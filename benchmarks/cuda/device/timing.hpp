#pragma once

#include <functional>

namespace bench {

struct Timing {
  double median_ms;
  int runs;
};

/// Times `call` between two events on the legacy default stream. The caller has warmed it up.
Timing time_call(const std::function<void()>& call);

/// Times a single call in the same way.
Timing time_one_call(const std::function<void()>& call);

}  // namespace bench
