#include "bulk_map.hpp"

#include <cstdint>
#include <stdexcept>

// From benchmarks/rust/src/lib.rs.
extern "C" {
struct RustMap;
struct RustColumn;
RustMap* bench_map_new(bool wide, std::uint64_t keys, double slots_per_key);
void bench_map_free(RustMap* map);
RustColumn* bench_column_wrap(const RustMap* map, bool wide, std::uint64_t address, std::uint64_t len);
void bench_column_free(RustColumn* column);
bool bench_map_clear(RustMap* map);
bool bench_map_put(RustMap* map, const RustColumn* keys, const RustColumn* values);
bool bench_map_merge(RustMap* map, const RustColumn* keys, const RustColumn* values);
bool bench_map_remove(RustMap* map, const RustColumn* keys);
bool bench_map_get(const RustMap* map, const RustColumn* keys, std::uint64_t missing, RustColumn* values);
std::uint64_t bench_map_len(const RustMap* map);
std::uint64_t bench_map_bytes(const RustMap* map);
}

namespace bench {
namespace {

/// Passes on a result that is neither null nor false. The Rust side has printed the cause of any other.
template <class Result> Result checked(Result result, const char* function) {
  if (!result) throw std::runtime_error(std::string(function) + " failed");
  return result;
}

template <class Word> class BulkMap final : public MutableMap<Word> {
 public:
  BulkMap(std::size_t keys, double slots_per_key)
      : map_{checked(bench_map_new(WIDE, keys, slots_per_key), "BulkMap::new"), bench_map_free} {}

  void clear() override { checked(bench_map_clear(map_.get()), "BulkMap::clear"); }

  Call bind_put(const Word* keys, const Word* values, std::size_t count) override {
    return [this, keys = wrap(keys, count), values = wrap(values, count)] {
      checked(bench_map_put(map_.get(), keys.get(), values.get()), "BulkMap::put");
    };
  }

  Call bind_merge(const Word* keys, const Word* values, std::size_t count) override {
    return [this, keys = wrap(keys, count), values = wrap(values, count)] {
      checked(bench_map_merge(map_.get(), keys.get(), values.get()), "BulkMap::merge");
    };
  }

  Call bind_remove(const Word* keys, std::size_t count) override {
    return [this, keys = wrap(keys, count)] { checked(bench_map_remove(map_.get(), keys.get()), "BulkMap::remove"); };
  }

  Call bind_get(const Word* keys, Word* values, std::size_t count) override {
    return [this, keys = wrap(keys, count), values = wrap(values, count)] {
      checked(bench_map_get(map_.get(), keys.get(), MutableMap<Word>::NOT_FOUND, values.get()), "BulkMap::get");
    };
  }

  std::size_t size() const override { return bench_map_len(map_.get()); }

  std::size_t bytes() const override { return bench_map_bytes(map_.get()); }

 private:
  static constexpr bool WIDE = sizeof(Word) == sizeof(std::uint64_t);

  std::shared_ptr<RustColumn> wrap(const Word* words, std::size_t count) const {
    const auto address = reinterpret_cast<std::uintptr_t>(words);
    return {checked(bench_column_wrap(map_.get(), WIDE, address, count), "Column::wrap"), bench_column_free};
  }

  std::unique_ptr<RustMap, void (*)(RustMap*)> map_;
};

}  // namespace

template <class Word> Contender<MutableMap<Word>> bulk_map() {
  return {"JCuHash", "BulkMap",
          [](std::size_t keys, double slots_per_key) { return std::make_unique<BulkMap<Word>>(keys, slots_per_key); }};
}

template Contender<MutableMap<std::uint32_t>> bulk_map();
template Contender<MutableMap<std::uint64_t>> bulk_map();

}  // namespace bench
