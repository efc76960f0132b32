#include "reports/text.hpp"

#include <cstdio>

namespace bench {
namespace {

constexpr double MEGABYTE = 1e6;

void print_wrong_answers(const Measurement& measurement) {
  if (measurement.wrong_answers == 0) return;
  std::printf("  WRONG: %zu answers of %s, %s\n", measurement.wrong_answers, measurement.library.c_str(),
              measurement.setting.c_str());
}

}  // namespace

void print_heading() {
  std::printf("%-20s %7s %6s %6s %7s | %7s %6s %6s %s\n", "", "ms", "G/s", "MB", "scratch", "speedup", "G/s", "MB",
              "best peer");
}

void print_outcome(const std::string& case_name, const Outcome& outcome) {
  std::printf("%s\n", case_name.c_str());
  for (const Comparison& comparison : outcome.comparisons) {
    const Measurement& ours = comparison.ours;
    std::printf(" %-19s %7.3f %6.1f %6.0f %7.0f", comparison.operation.c_str(), ours.timing.median_ms,
                ours.giga_rows_per_second(), ours.table_bytes / MEGABYTE, ours.scratch_bytes / MEGABYTE);
    if (const Measurement* peer = comparison.best_peer()) {
      std::printf(" | %7.2f %6.2f %6.0f %s, %s", comparison.speedup_over(*peer), peer->giga_rows_per_second(),
                  peer->table_bytes / MEGABYTE, peer->library.c_str(), peer->setting.c_str());
    }
    std::printf("\n");
    print_wrong_answers(ours);
    for (const Measurement& peer : comparison.peers) print_wrong_answers(peer);
  }
  std::fflush(stdout);
}

}  // namespace bench
