#include "cudpp_basic_table.hpp"

#include "cudpp_plan.hpp"

namespace bench {
namespace {

class BasicTable final : public Map<std::uint32_t> {
 public:
  BasicTable(std::size_t keys, double slots_per_key) : plan_{CUDPP_BASIC_HASH_TABLE, keys, slots_per_key} {}

  void build(const std::uint32_t* keys, const std::uint32_t* values, std::size_t count) override {
    plan_.insert(keys, values, count);
  }

  void find(const std::uint32_t* keys, std::uint32_t* values, std::size_t count) override {
    plan_.retrieve(keys, values, count);
  }

 private:
  CudppPlan plan_;
};

}  // namespace

Contender<Map<std::uint32_t>> cudpp_basic_table() {
  return {"JCuHash", "basic",
          [](std::size_t keys, double slots_per_key) { return std::make_unique<BasicTable>(keys, slots_per_key); }};
}

}  // namespace bench
