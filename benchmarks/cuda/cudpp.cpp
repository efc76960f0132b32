// Our three CUDPP tables, through the C functions of libjcuhash. JCUHASH_LOG=debug says why a call failed.
#include <cuda_runtime.h>
#include <cudpp_hash.h>

#include "table.hpp"

namespace {

/// One handle lasts for the whole process, so that the loading of the kernels counts towards no table's memory.
CUDPPHandle library() {
  static const CUDPPHandle handle = [] {
    CUDPPHandle created{};
    CHECK(cudppCreate(&created));
    return created;
  }();
  return handle;
}

template <CUDPPHashTableType TYPE> struct CudppTable final : Table {
  CUDPPHandle plan{};

  CudppTable(u64 keys, double slots_per_key) {
    const CUDPPHashTableConfig config{TYPE, unsigned(keys), float(slots_per_key)};
    CHECK(cudppHashTable(library(), &plan, &config));
  }
  ~CudppTable() override { CHECK(cudppDestroyHashTable(library(), plan)); }

  void build(const Array& keys, const Array& values) override {
    CHECK(cudppHashInsert(plan, keys.data, TYPE == CUDPP_COMPACTING_HASH_TABLE ? nullptr : values.data, keys.size));
  }

  void find(const Array& keys, const Array& answers) override {
    CHECK(cudppHashRetrieve(plan, keys.data, answers.data, keys.size));
  }

  u64 copy_pairs(const Array&, const Array& values) override {
    unsigned size = 0, *all = nullptr;
    CHECK(cudppMultivalueHashGetValuesSize(plan, &size));
    CHECK(cudppMultivalueHashGetAllValues(plan, &all));
    if (size == values.size) CHECK(cudaMemcpy(values.data, all, size * sizeof(unsigned), cudaMemcpyDeviceToDevice));
    return size;
  }
};

}  // namespace

std::vector<Setting> cudpp_settings() {
  return {setting<CudppTable<CUDPP_BASIC_HASH_TABLE>>("basic", "basic"),
          setting<CudppTable<CUDPP_COMPACTING_HASH_TABLE>>("compacting", "compacting"),
          setting<CudppTable<CUDPP_MULTIVALUE_HASH_TABLE>>("multivalue", "multivalue")};
}
