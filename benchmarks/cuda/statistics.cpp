#include "statistics.hpp"

#include <cmath>
#include <iterator>
#include <numeric>

namespace bench {
namespace {

/// The 97.5th percentile of Student's t. From 4 degrees of freedom on, its series around the normal's is right to 0.1%.
double student_t(std::size_t degrees) {
  constexpr double FIRST[] = {12.706, 4.303, 3.182};
  constexpr double SERIES[] = {1.95996, 2.37227, 2.8225, 2.55585, 1.58953};
  if (degrees <= std::size(FIRST)) return FIRST[degrees - 1];
  return std::accumulate(std::rbegin(SERIES), std::rend(SERIES), 0.0,
                         [&](double sum, double term) { return sum / degrees + term; });
}

}  // namespace

Estimate estimate(const std::vector<double>& samples) {
  const std::size_t count = samples.size();
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return {mean, student_t(count - 1) * std::sqrt(squares / (count - 1) / count)};
}

}  // namespace bench
