#include "reports/json.hpp"

#include <fstream>
#include <iomanip>
#include <stdexcept>

namespace bench {
namespace {

// Enough digits to show any count of keys whole.
constexpr int PARAMETER_DIGITS = 12;
constexpr int MEASURED_DIGITS = 5;

/// Writes a JSON array, with each item on a line of its own.
template <class Item, class WriteItem>
void write_array(std::ostream& out, const std::vector<Item>& items, int indent, WriteItem write_item) {
  out << '[';
  for (const Item& item : items) {
    out << (&item == items.data() ? "\n" : ",\n") << std::string(indent, ' ');
    write_item(out, item);
  }
  out << ']';
}

void write_measurement(std::ostream& out, const Measurement& measurement) {
  out << "{\"library\": " << std::quoted(measurement.library) << ", \"setting\": " << std::quoted(measurement.setting)
      << ", \"rows\": " << measurement.rows << ", \"median_ms\": " << measurement.timing.median_ms
      << ", \"runs\": " << measurement.timing.runs
      << ", \"giga_rows_per_second\": " << measurement.giga_rows_per_second()
      << ", \"table_bytes\": " << measurement.table_bytes << ", \"scratch_bytes\": " << measurement.scratch_bytes
      << ", \"wrong_answers\": " << measurement.wrong_answers << '}';
}

void write_comparison(std::ostream& out, const Comparison& comparison) {
  out << "{\"operation\": " << std::quoted(comparison.operation);
  if (const std::optional<Point>& point = comparison.point) {
    out << ", \"line\": " << std::quoted(point->line) << ", \"position\": " << point->position;
  }
  if (const Measurement* peer = comparison.best_peer()) {
    out << ", \"speedup_over_best_peer\": " << comparison.speedup_over(*peer);
  }
  out << ",\n   \"ours\": ";
  write_measurement(out, comparison.ours);
  out << ",\n   \"peers\": ";
  write_array(out, comparison.peers, 5, write_measurement);
  out << '}';
}

std::ostream& operator<<(std::ostream& out, const Estimate& estimate) {
  return out << "{\"mean\": " << estimate.mean << ", \"margin_95\": " << estimate.margin << '}';
}

void write_window(std::ostream& out, const Window& window) {
  out << "{\"runs\": " << window.runs << ", \"ms_per_run\": " << window.ms_per_run << ", \"watts\": " << window.watts
      << ", \"joules_per_run\": " << window.joules_per_run() << '}';
}

void write_energy(std::ostream& out, const EnergyMeasurement& measurement) {
  out << "{\"library\": " << std::quoted(measurement.library) << ", \"setting\": " << std::quoted(measurement.setting)
      << ", \"rows\": " << measurement.rows
      << ", \"joules_per_billion_keys\": " << measurement.joules_per_billion_keys()
      << ", \"ms_per_run\": " << measurement.ms_per_run() << ", \"watts\": " << measurement.watts()
      << ", \"wrong_answers\": " << measurement.wrong_answers << ", \"windows\": ";
  write_array(out, measurement.windows, 7, write_window);
  out << '}';
}

void write_energy_comparison(std::ostream& out, const EnergyComparison& comparison) {
  out << "{\"operation\": " << std::quoted(comparison.operation);
  if (const EnergyMeasurement* peer = comparison.best_peer()) {
    out << ", \"best_peer\": " << std::quoted(peer->setting)
        << ", \"best_peer_energy_over_ours\": " << comparison.ratio_of(*peer);
  }
  out << ",\n   \"ours\": ";
  write_energy(out, comparison.ours);
  out << ",\n   \"peers\": ";
  write_array(out, comparison.peers, 5, write_energy);
  out << '}';
}

}  // namespace

void write_json(const Report& report, const std::string& folder) {
  const std::string path = folder + "/" + report.case_name + ".json";
  std::ofstream out{path};
  out << "{\"card\": " << std::quoted(report.card) << ", \"driver\": " << std::quoted(report.driver)
      << ", \"name\": " << std::quoted(report.case_name) << std::setprecision(PARAMETER_DIGITS);
  for (const auto& [name, value] : report.outcome.parameters) out << ", " << std::quoted(name) << ": " << value;
  if (!report.outcome.failures.empty()) {
    out << ", \"failures\": ";
    write_array(out, report.outcome.failures, 2,
                [](std::ostream& to, const std::string& why) { to << std::quoted(why); });
  }
  out << std::setprecision(MEASURED_DIGITS) << ", \"operations\": ";
  if (report.outcome.energies.empty()) {
    write_array(out, report.outcome.comparisons, 2, write_comparison);
  } else {
    write_array(out, report.outcome.energies, 2, write_energy_comparison);
  }
  out << "}\n";
  out.close();
  if (!out) throw std::runtime_error("cannot write " + path);
}

}  // namespace bench
