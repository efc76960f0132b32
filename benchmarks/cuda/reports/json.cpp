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
  if (const Measurement* peer = comparison.best_peer()) {
    out << ", \"speedup_over_best_peer\": " << comparison.speedup_over(*peer);
  }
  out << ",\n     \"ours\": ";
  write_measurement(out, comparison.ours);
  out << ",\n     \"peers\": ";
  write_array(out, comparison.peers, 7, write_measurement);
  out << '}';
}

void write_case(std::ostream& out, const std::pair<std::string, Outcome>& named) {
  const auto& [name, outcome] = named;
  out << "{\"name\": " << std::quoted(name) << std::setprecision(PARAMETER_DIGITS);
  for (const auto& [parameter, value] : outcome.parameters) out << ", " << std::quoted(parameter) << ": " << value;
  out << std::setprecision(MEASURED_DIGITS) << ", \"operations\": ";
  write_array(out, outcome.comparisons, 4, write_comparison);
  out << '}';
}

}  // namespace

void write_json(const Report& report, const std::string& path) {
  std::ofstream out{path};
  out << "{\"card\": " << std::quoted(report.card) << ", \"driver\": " << std::quoted(report.driver) << ", \"cases\": ";
  write_array(out, report.cases, 2, write_case);
  out << "}\n";
  out.close();
  if (!out) throw std::runtime_error("cannot write " + path);
}

}  // namespace bench
