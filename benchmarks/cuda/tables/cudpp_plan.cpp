#include "cudpp_plan.hpp"

#include <stdexcept>
#include <string>

namespace bench {
namespace {

void check(CUDPPResult result, const char* function) {
  if (result != CUDPP_SUCCESS) {
    throw std::runtime_error(std::string(function) + " returned " + std::to_string(result) +
                             "; JCUHASH_LOG=debug may say why");
  }
}

/// One handle lasts for the whole process, so that the loading of the kernels counts towards no table's memory.
CUDPPHandle library() {
  static const CUDPPHandle handle = [] {
    CUDPPHandle created{};
    check(cudppCreate(&created), "cudppCreate");
    return created;
  }();
  return handle;
}

}  // namespace

CudppPlan::CudppPlan(CUDPPHashTableType type, std::size_t keys, double slots_per_key) {
  const CUDPPHashTableConfig config{type, unsigned(keys), float(slots_per_key)};
  check(cudppHashTable(library(), &plan_, &config), "cudppHashTable");
}

CudppPlan::~CudppPlan() { cudppDestroyHashTable(library(), plan_); }

void CudppPlan::insert(const void* keys, const void* values, std::size_t count) {
  check(cudppHashInsert(plan_, keys, values, count), "cudppHashInsert");
}

void CudppPlan::retrieve(const void* keys, void* values, std::size_t count) {
  check(cudppHashRetrieve(plan_, keys, values, count), "cudppHashRetrieve");
}

const unsigned* CudppPlan::all_values() const {
  unsigned* values = nullptr;
  check(cudppMultivalueHashGetAllValues(plan_, &values), "cudppMultivalueHashGetAllValues");
  return values;
}

std::size_t CudppPlan::values_size() const {
  unsigned size = 0;
  check(cudppMultivalueHashGetValuesSize(plan_, &size), "cudppMultivalueHashGetValuesSize");
  return size;
}

}  // namespace bench
