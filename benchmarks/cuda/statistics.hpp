#pragma once

#include <vector>

namespace bench {

/// A mean. Its 95% confidence interval reaches `margin` to either side.
struct Estimate {
  double mean;
  double margin;
};

/// From two samples or more.
Estimate estimate(const std::vector<double>& samples);

}  // namespace bench
