// Measures a call's time and energy by repeating it for a while.
//
// The card's energy counter advances only every 20 to 100 ms. A second thread therefore notes two moments at which it
// changes, which give the mean watts between them. The calls go on without a pause from before the first moment until
// after the second. The graph benchmark's `window.rs` does the same.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "device/meter.hpp"

namespace bench {

/// The time between two changes of the counter, and the card's mean power in it.
struct Span {
  Meter::Clock::time_point start;
  Meter::Clock::time_point end;
  double watts;
};

struct Window {
  std::size_t runs;
  double ms_per_run;
  double watts;

  double joules_per_run() const { return watts * ms_per_run / 1e3; }
};

/// Waits for a span of about `length`, and leaves the card alone within it. Throws if the counter does not advance.
Span watch(Meter& meter, Meter::Clock::duration length);

/// The window of the calls that overlap `span`. `bounds` are the moments before, between and after all calls.
Window window_of(const std::vector<Meter::Clock::time_point>& bounds, const Span& span);

/// Repeats `call`, which waits for its work, for about `length`.
Window measure_window(Meter& meter, Meter::Clock::duration length, const std::function<void()>& call);

}  // namespace bench
