// The library for the tests, which need no GPU: the same workloads and checks, on host memory and standard containers.
#include <cstring>
#include <map>
#include <utility>

#include "checks.cu"
#include "in_kernel.cu"
#include "table.cpp"
#include "workloads.cu"

EXPORT void* card_allocate(u64 bytes) { return std::malloc(bytes); }
EXPORT void card_free(const Array& array) { std::free(array.data); }
EXPORT void fill_bytes(const Array& array, unsigned char byte) {
  std::memset(array.data, byte, array.size * array.bits / 8);
}
EXPORT void synchronize() {}
EXPORT u64 free_bytes() { return 0; }
EXPORT void start_stopwatch() {}
EXPORT double stop_stopwatch() { return 500; }
EXPORT void streaming_copy(const Array&, const Array&) {}
EXPORT void random_reads(const Array&, const Array&) {}
EXPORT void random_atomics(const Array&, const Array&) {}

static thread_local std::string faulty_call;

/// From now on, this thread's tables skip the first row in the call of this name.
EXPORT void inject_fault(const char* call) { faulty_call = call; }

template <class Visit> void each_row(const char* call, const Array& keys, Visit visit) {
  for (u64 row = faulty_call == call; row < keys.size; row++) visit(row, keys[row]);
}

enum class Answer { VALUE, ID, RUN };

/// It refuses what would stall or break a peer: a reserved key, or more keys than it was sized for.
template <Answer ANSWER> struct StandardTable final : Table {
  u64 capacity;
  std::map<u64, std::vector<u64>> map;

  StandardTable(u64 keys, double) : capacity{keys} {}

  void clear() override { map.clear(); }
  u64 size() override { return map.size(); }
  u64 bytes() override { return 0; }

  void build(const Array& keys, const Array& values) override {
    clear();
    put(keys, values);
  }

  void put(const Array& keys, const Array& values) override {
    each_row("put", keys, [&](u64 row, u64 key) {
      map[key].push_back(values[row]);
      assert(key < keys.not_found() - 1 && (size() <= capacity || !faulty_call.empty()));
    });
  }

  void merge(const Array& keys, const Array& values) override {
    each_row("merge", keys, [&](u64 row, u64 key) { map.try_emplace(key, 1).first->second[0] += values[row]; });
  }

  void remove(const Array& keys) override {
    each_row("remove", keys, [&](u64, u64 key) { map.erase(key); });
  }

  void get(const Array& keys, const Array& answers) override { find(keys, answers); }

  void find(const Array& keys, const Array& answers) override {
    // Each key's id, or the offset of its run.
    std::map<u64, u64> places;
    u64 place = 0;
    for (const auto& [key, run] : map)
      places[key] = std::exchange(place, place + (ANSWER == Answer::ID ? 1 : run.size()));
    each_row("get", keys, [&](u64 row, u64 key) {
      if (!map.count(key)) return answers.set(row, answers.not_found());
      if (ANSWER != Answer::RUN) return answers.set(row, ANSWER == Answer::ID ? places[key] : map[key].back());
      answers.set(2 * row, places[key]);
      answers.set(2 * row + 1, map[key].size());
    });
  }

  u64 copy_pairs(const Array& keys, const Array& values) override {
    u64 rows = 0;
    for (const auto& [key, run] : map) {
      for (const u64 value : run) keys.set(rows, key), values.set(rows++, value);
    }
    return rows;
  }
};

std::vector<Setting> cudpp_settings() {
  return {setting<StandardTable<Answer::VALUE>>("basic", ""), setting<StandardTable<Answer::ID>>("compacting", ""),
          setting<StandardTable<Answer::RUN>>("multivalue", "")};
}

std::vector<Setting> peer_settings() {
  std::vector<Setting> all;
  for (const char* family : {"sort", "static_map", "32-bit map", "64-bit map", "static_multimap"}) {
    all.push_back(setting<StandardTable<Answer::VALUE>>(family, "std::map"));
  }
  return all;
}

std::vector<Setting> in_kernel_settings() {
  std::vector<Setting> all;
  for (const char* table : {"32-bit set", "64-bit set", "32-bit map", "64-bit map"}) {
    all.push_back(setting<StandardTable<Answer::VALUE>>(table + std::string(" in a kernel"), "std::map"));
  }
  return all;
}
