// What the benchmark asks of a table. Each implements the calls that it has, on the legacy default stream.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "array.hpp"

struct Table {
  virtual ~Table() = default;

  /// Replaces the contents with these pairs, and waits.
  virtual void build(const Array& /*keys*/, const Array& /*values*/) { lack("build"); }
  /// Does not wait. A table that is only built ignores it.
  virtual void find(const Array& /*keys*/, const Array& /*answers*/) {}
  /// Writes out the pairs in the table's own order, and returns their number. Our multivalue table writes only values.
  virtual u64 copy_pairs(const Array& /*keys*/, const Array& /*values*/) { lack("copy_pairs"); }

  // The calls of a map that changes. All but `clear` wait.
  virtual void clear() { lack("clear"); }
  virtual void put(const Array& /*keys*/, const Array& /*values*/) { lack("put"); }
  virtual void merge(const Array& /*keys*/, const Array& /*values*/) { lack("merge"); }
  virtual void remove(const Array& /*keys*/) { lack("remove"); }
  virtual void get(const Array& /*keys*/, const Array& /*answers*/) { lack("get"); }
  virtual u64 size() { lack("size"); }
  /// What the table holds on the card, by the library's own count.
  virtual u64 bytes() { lack("bytes"); }

  [[noreturn]] static void lack(const std::string& call) { throw std::logic_error("the table has no " + call); }
};

/// One way to make a table of a family, such as the setting "double 1x4" of "static_map".
struct Setting {
  std::string family;
  std::string name;
  Table* (*create)(u64 keys, double slots_per_key);
};

template <class SomeTable> Setting setting(const std::string& family, const std::string& name) {
  return {family, name, [](u64 keys, double slots_per_key) -> Table* { return new SomeTable(keys, slots_per_key); }};
}

std::vector<Setting> cudpp_settings();
std::vector<Setting> peer_settings();
std::vector<Setting> in_kernel_settings();
