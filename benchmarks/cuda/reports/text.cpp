#include "reports/text.hpp"

#include <algorithm>
#include <cstdio>

namespace bench {
namespace {

constexpr double MEGABYTE = 1e6;
// In a shorter call, fixed costs matter more than the rate.
constexpr std::size_t LEAST_BULK_ROWS = 1'000'000;

template <class Compared> void print_wrong_answers(const Compared& comparison) {
  const auto print = [&](const auto& measurement) {
    if (measurement.wrong_answers == 0) return;
    std::printf("  WRONG: %zu answers of %s, %s, in %s\n", measurement.wrong_answers, measurement.library.c_str(),
                measurement.setting.c_str(), comparison.operation.c_str());
  };
  print(comparison.ours);
  std::for_each(comparison.peers.begin(), comparison.peers.end(), print);
}

void print_operations(const Outcome& outcome) {
  for (const Comparison& comparison : outcome.comparisons) {
    const Measurement& ours = comparison.ours;
    std::printf(" %-19s %7.3f %6.1f %6.0f %7.0f", comparison.operation.c_str(), ours.timing.median_ms,
                ours.giga_rows_per_second(), ours.table_bytes / MEGABYTE, ours.scratch_bytes / MEGABYTE);
    if (const Measurement* peer = comparison.best_peer()) {
      std::printf(" | %7.2f %6.2f %6.0f %s, %s", comparison.speedup_over(*peer), peer->giga_rows_per_second(),
                  peer->table_bytes / MEGABYTE, peer->library.c_str(), peer->setting.c_str());
    }
    std::printf("\n");
    print_wrong_answers(comparison);
  }
}

void print_speedup(const Comparison& comparison) {
  const Measurement& ours = comparison.ours;
  std::printf("  %s", comparison.operation.c_str());
  if (const Measurement* peer = comparison.best_peer()) {
    std::printf(" %.2f", comparison.speedup_over(*peer));
    if (ours.rows < LEAST_BULK_ROWS) std::printf(" (%+.1f)", 1e3 * (ours.timing.median_ms - peer->timing.median_ms));
  } else {
    std::printf(" %.3g G/s", ours.giga_rows_per_second());
  }
}

void print_points(const Outcome& outcome) {
  for (const auto& [name, value] : outcome.parameters) std::printf(" %s %g\n", name.c_str(), value);
  std::printf(" speedup over the best peer (microseconds more than it)\n");
  const std::vector<Comparison>& all = outcome.comparisons;
  for (auto first = all.begin(); first != all.end();) {
    const Point& point = *first->point;
    const auto last = std::find_if_not(first, all.end(), [&](const Comparison& next) { return next.point == point; });
    std::printf(" %-16s %6g", point.line.c_str(), point.position);
    std::for_each(first, last, print_speedup);
    std::printf("\n");
    std::for_each(first, last, print_wrong_answers<Comparison>);
    first = last;
  }
}

void print_energy(const EnergyMeasurement& measurement) {
  const Estimate joules = measurement.joules_per_billion_keys();
  std::printf(" %6.2f ± %5.2f %7.3f %4.0f", joules.mean, joules.margin, measurement.ms_per_run().mean,
              measurement.watts().mean);
}

void print_energies(const Outcome& outcome) {
  std::printf(" joules per billion keys, ± their 95%% confidence interval\n");
  std::printf(" %-8s %14s %7s %4s | %12s %14s %7s %4s %s\n", "", "joules", "ms", "W", "peer / ours", "joules", "ms",
              "W", "best peer");
  for (const EnergyComparison& comparison : outcome.energies) {
    std::printf(" %-8s", comparison.operation.c_str());
    print_energy(comparison.ours);
    if (const EnergyMeasurement* peer = comparison.best_peer()) {
      const Estimate ratio = comparison.ratio_of(*peer);
      std::printf(" | %5.2f ± %4.2f", ratio.mean, ratio.margin);
      print_energy(*peer);
      std::printf(" %s, %s", peer->library.c_str(), peer->setting.c_str());
    }
    std::printf("\n");
    print_wrong_answers(comparison);
  }
}

}  // namespace

void print_heading() {
  std::printf("%-20s %7s %6s %6s %7s | %7s %6s %6s %s\n", "", "ms", "G/s", "MB", "scratch", "speedup", "G/s", "MB",
              "best peer");
}

void print_outcome(const std::string& case_name, const Outcome& outcome) {
  std::printf("%s\n", case_name.c_str());
  if (!outcome.energies.empty()) {
    print_energies(outcome);
  } else if (!outcome.comparisons.empty() && outcome.comparisons.front().point) {
    print_points(outcome);
  } else {
    print_operations(outcome);
  }
  for (const std::string& failure : outcome.failures) std::printf(" FAILED: %s\n", failure.c_str());
  std::fflush(stdout);
}

}  // namespace bench
