// Exports the settings, and the calls of a `Table`.
#include "table.hpp"

/// A family's setting of this number, or null after its last.
EXPORT const Setting* find_setting(const char* family, u64 number) noexcept {
  static const std::vector<Setting> lists[] = {cudpp_settings(), peer_settings(), in_kernel_settings()};
  for (const auto& list : lists) {
    for (const Setting& setting : list) {
      if (setting.family == family && number-- == 0) return &setting;
    }
  }
  return nullptr;
}

EXPORT const char* setting_name(const Setting& setting) noexcept { return setting.name.c_str(); }
EXPORT Table* table_new(const Setting& setting, u64 keys, double slots) noexcept { return setting.create(keys, slots); }

// Rust's `Table` owns the pointer, and lends it by reference.
using Lent = Table* const&;

EXPORT void table_delete(Lent table) noexcept { delete table; }
EXPORT void table_build(Lent table, const Array& keys, const Array& values) noexcept { table->build(keys, values); }
EXPORT void table_find(Lent table, const Array& keys, const Array& answers) noexcept { table->find(keys, answers); }
EXPORT u64 table_copy(Lent table, const Array& keys, const Array& to) noexcept { return table->copy_pairs(keys, to); }
EXPORT void table_clear(Lent table) noexcept { table->clear(); }
EXPORT void table_put(Lent table, const Array& keys, const Array& values) noexcept { table->put(keys, values); }
EXPORT void table_merge(Lent table, const Array& keys, const Array& values) noexcept { table->merge(keys, values); }
EXPORT void table_remove(Lent table, const Array& keys) noexcept { table->remove(keys); }
EXPORT void table_get(Lent table, const Array& keys, const Array& answers) noexcept { table->get(keys, answers); }
EXPORT u64 table_size(Lent table) noexcept { return table->size(); }
EXPORT u64 table_bytes(Lent table) noexcept { return table->bytes(); }
