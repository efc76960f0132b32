// What a case yields. The reports know nothing of any scenario but this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "device/timing.hpp"

namespace bench {

/// One operation of one contender.
struct Measurement {
  std::string library;
  std::string setting;
  std::size_t rows;
  Timing timing;
  std::int64_t table_bytes;
  /// The most held beside the table during the call, with what earlier calls left in the library's pool.
  std::int64_t scratch_bytes;
  std::size_t wrong_answers = 0;

  double giga_rows_per_second() const { return rows / timing.median_ms / 1e6; }
};

/// A place in a sweep. Along a line, one parameter changes.
struct Point {
  std::string line;
  double position;

  bool operator==(const Point& other) const { return line == other.line && position == other.position; }
};

/// One operation, by us and by every setting of the peers.
struct Comparison {
  std::string operation;
  Measurement ours;
  std::vector<Measurement> peers;
  std::optional<Point> point{};

  /// The fastest of the peers, or null where none ran.
  const Measurement* best_peer() const;
  /// How many times as fast as `peer` we are.
  double speedup_over(const Measurement& peer) const { return peer.timing.median_ms / ours.timing.median_ms; }
};

struct Outcome {
  std::map<std::string, double> parameters;
  std::vector<Comparison> comparisons;
  /// Why some parts of the case yielded nothing.
  std::vector<std::string> failures{};

  std::size_t wrong_answers() const;
};

}  // namespace bench
