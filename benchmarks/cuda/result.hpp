// What a case yields. The reports know nothing of any scenario but this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "device/timing.hpp"
#include "device/window.hpp"
#include "statistics.hpp"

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

/// The energy of one operation of one contender.
struct EnergyMeasurement {
  std::string library;
  std::string setting;
  std::size_t rows;
  /// One for each round.
  std::vector<Window> windows{};
  std::size_t wrong_answers = 0;

  Estimate joules_per_billion_keys() const;
  Estimate ms_per_run() const;
  Estimate watts() const;
};

/// The energy of one operation, by us and by every setting of the peers.
struct EnergyComparison {
  std::string operation;
  EnergyMeasurement ours;
  std::vector<EnergyMeasurement> peers;

  /// The peer that takes the least energy, or null where none ran.
  const EnergyMeasurement* best_peer() const;
  /// How many times our energy `peer` takes, round by round.
  Estimate ratio_of(const EnergyMeasurement& peer) const;
};

struct Outcome {
  std::map<std::string, double> parameters;
  std::vector<Comparison> comparisons;
  /// Why some parts of the case yielded nothing.
  std::vector<std::string> failures{};
  /// A case has either these or `comparisons`.
  std::vector<EnergyComparison> energies{};

  std::size_t wrong_answers() const;
};

}  // namespace bench
