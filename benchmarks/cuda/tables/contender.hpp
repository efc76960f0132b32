#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

namespace bench {

/// One library in one setting, as a maker of tables that have the interface `Table`.
template <class Table> struct Contender {
  std::string library;
  std::string setting;
  std::function<std::unique_ptr<Table>(std::size_t keys, double slots_per_key)> create;
};

}  // namespace bench
