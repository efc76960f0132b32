#include "result.hpp"

#include <algorithm>

namespace bench {

const Measurement* Comparison::best_peer() const {
  const auto best = std::min_element(peers.begin(), peers.end(), [](const Measurement& a, const Measurement& b) {
    return a.timing.median_ms < b.timing.median_ms;
  });
  return best == peers.end() ? nullptr : &*best;
}

std::size_t Outcome::wrong_answers() const {
  std::size_t wrong = 0;
  for (const Comparison& comparison : comparisons) {
    wrong += comparison.ours.wrong_answers;
    for (const Measurement& peer : comparison.peers) wrong += peer.wrong_answers;
  }
  return wrong;
}

}  // namespace bench
