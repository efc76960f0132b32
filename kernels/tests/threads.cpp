// Stands for a user's host threads in the tests. The test of the header compiles it.
#include <thread>
#include <vector>

#define EXPORTED
#define DEVICE inline
using u32 = unsigned;
using u64 = unsigned long long;
template <class T> void atomicAdd(T* at, T value) { __atomic_fetch_add(at, value, __ATOMIC_RELAXED); }

#include "calls.cuh"

// Neighbouring rows go to different threads, so that near repeats of a key meet.
template <class K, class V> void on_threads(const UserArguments& a) {
  constexpr u32 THREADS = 4;
  std::vector<std::thread> threads;
  for (u32 first = 0; first < THREADS; first++) {
    threads.emplace_back([&a, first] {
      for (u64 row = first; row < a.rows; row += THREADS)
        reinterpret_cast<u64*>(a.answers)[row] = user_answer<K, V>(a, row);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

template <class K> void with_keys(const UserArguments& a, u32 value_bytes) {
  (value_bytes == 0 ? on_threads<K, jcuhash::NoValue> : value_bytes == 4 ? on_threads<K, u32> : on_threads<K, u64>)(a);
}

extern "C" void run_user_threads(const UserArguments& a, u32 key_bytes, u32 value_bytes) {
  (key_bytes == 4 ? with_keys<int> : with_keys<long long>)(a, value_bytes);
}
