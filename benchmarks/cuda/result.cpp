#include "result.hpp"

#include <algorithm>
#include <functional>

namespace bench {
namespace {

template <class Quantity> Estimate estimate_of(const std::vector<Window>& windows, Quantity quantity) {
  std::vector<double> samples;
  for (const Window& window : windows) samples.push_back(std::invoke(quantity, window));
  return estimate(samples);
}

template <class Compared> std::size_t count_wrong(const std::vector<Compared>& comparisons) {
  std::size_t wrong = 0;
  for (const Compared& comparison : comparisons) {
    wrong += comparison.ours.wrong_answers;
    for (const auto& peer : comparison.peers) wrong += peer.wrong_answers;
  }
  return wrong;
}

}  // namespace

const Measurement* Comparison::best_peer() const {
  const auto best = std::min_element(peers.begin(), peers.end(), [](const Measurement& a, const Measurement& b) {
    return a.timing.median_ms < b.timing.median_ms;
  });
  return best == peers.end() ? nullptr : &*best;
}

Estimate EnergyMeasurement::joules_per_billion_keys() const {
  return estimate_of(windows, [&](const Window& window) { return window.joules_per_run() * 1e9 / rows; });
}

Estimate EnergyMeasurement::ms_per_run() const { return estimate_of(windows, &Window::ms_per_run); }

Estimate EnergyMeasurement::watts() const { return estimate_of(windows, &Window::watts); }

const EnergyMeasurement* EnergyComparison::best_peer() const {
  const auto best = std::min_element(peers.begin(), peers.end(), [](const auto& a, const auto& b) {
    return a.joules_per_billion_keys().mean < b.joules_per_billion_keys().mean;
  });
  return best == peers.end() ? nullptr : &*best;
}

Estimate EnergyComparison::ratio_of(const EnergyMeasurement& peer) const {
  std::vector<double> ratios;
  for (std::size_t round = 0; round < ours.windows.size(); round++) {
    ratios.push_back(peer.windows[round].joules_per_run() / ours.windows[round].joules_per_run());
  }
  return estimate(ratios);
}

std::size_t Outcome::wrong_answers() const { return count_wrong(comparisons) + count_wrong(energies); }

}  // namespace bench
