#include "device/meter.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <stdexcept>
#include <string>

#include "device/check.hpp"

namespace bench {
namespace {

// The types of nvml.h, which the toolchain lacks.
using Status = int;
using Handle = struct NvmlDevice*;
constexpr Status SUCCESS = 0;

/// NVML's spelling of the first card's UUID. It numbers the cards otherwise than CUDA.
std::string card_uuid() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0), "looking for a card");
  std::string text = "GPU-";
  for (std::size_t index = 0; index < sizeof properties.uuid.bytes; index++) {
    if (index == 4 || index == 6 || index == 8 || index == 10) text += '-';
    char digits[3];
    std::snprintf(digits, sizeof digits, "%02x", static_cast<unsigned char>(properties.uuid.bytes[index]));
    text += digits;
  }
  return text;
}

/// NVML stays loaded until the process ends.
class NvmlMeter final : public Meter {
 public:
  NvmlMeter() : library_{dlopen("libnvidia-ml.so.1", RTLD_LAZY)} {
    if (!library_) throw std::runtime_error(std::string("loading NVML: ") + dlerror());
    expect(function<Status()>("nvmlInit_v2")(), "starting NVML");
    expect(function<Status(const char*, Handle*)>("nvmlDeviceGetHandleByUUID")(card_uuid().c_str(), &card_),
           "finding the card in NVML");
    read_ = function<Read>("nvmlDeviceGetTotalEnergyConsumption");
    unsigned long long total = 0;
    expect(read_(card_, &total), "reading the energy counter");
  }

  std::uint64_t millijoules() override {
    unsigned long long total = 0;
    return read_(card_, &total) == SUCCESS ? total : 0;
  }

 private:
  using Read = Status(Handle, unsigned long long*);

  template <class Signature> Signature* function(const char* name) const {
    void* address = dlsym(library_, name);
    if (!address) throw std::runtime_error(std::string("NVML lacks ") + name);
    return reinterpret_cast<Signature*>(address);
  }

  void expect(Status status, const std::string& action) const {
    if (status == SUCCESS) return;
    throw std::runtime_error(action + ": " + function<const char*(Status)>("nvmlErrorString")(status));
  }

  void* library_;
  Handle card_ = nullptr;
  Read* read_ = nullptr;
};

}  // namespace

std::unique_ptr<Meter> open_meter() { return std::make_unique<NvmlMeter>(); }

}  // namespace bench
