#include "cudpp_compacting_table.hpp"

#include "cudpp_plan.hpp"

namespace bench {
namespace {

class CompactingTable final : public Map<std::uint32_t> {
 public:
  CompactingTable(std::size_t keys, double slots_per_key) : plan_{CUDPP_COMPACTING_HASH_TABLE, keys, slots_per_key} {}

  void build(const std::uint32_t* keys, const std::uint32_t*, std::size_t count) override {
    plan_.insert(keys, nullptr, count);
  }

  void find(const std::uint32_t* keys, std::uint32_t* ids, std::size_t count) override {
    plan_.retrieve(keys, ids, count);
  }

 private:
  CudppPlan plan_;
};

}  // namespace

Contender<Map<std::uint32_t>> cudpp_compacting_table() {
  return {"JCuHash", "compacting", [](std::size_t keys, double slots_per_key) {
            return std::make_unique<CompactingTable>(keys, slots_per_key);
          }};
}

}  // namespace bench
