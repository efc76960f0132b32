// A user's kernels on our tables, one thread a key. `words` are those of an open writer or view, and the keys and the
// values have one width. Each call waits.
#include <cstring>

#include "../../include/jcuhash_view.cuh"
#include "rows.cuh"

namespace in_kernel {

template <class Class> Class from_words(const u64* words) {
  Class object;
  std::memcpy(static_cast<void*>(&object), words, sizeof object);
  return object;
}

template <class Word> void add(const u64* words, const Word* keys, u64 rows) {
  const auto set = from_words<jcuhash::Writer<Word>>(words);
  with_thread_per_row(rows, [=] ON_CARD(u64 row) { set.insert(keys[row]); });
}

template <class Word> void put(const u64* words, const Word* keys, const Word* values, u64 rows) {
  const auto map = from_words<jcuhash::Writer<Word, Word>>(words);
  with_thread_per_row(rows, [=] ON_CARD(u64 row) { map.insert(keys[row], values[row]); });
}

template <class Word> void merge(const u64* words, const Word* keys, const Word* values, u64 rows) {
  const auto map = from_words<jcuhash::Writer<Word, Word>>(words);
  with_thread_per_row(rows, [=] ON_CARD(u64 row) {
    if (Word* total = map.find_or_insert(keys[row])) add_atomically(total, values[row]);
  });
}

template <class Word> void get(const u64* words, const Word* keys, Word* answers, u64 rows) {
  const auto map = from_words<jcuhash::View<Word, Word>>(words);
  with_thread_per_row(rows, [=] ON_CARD(u64 row) { answers[row] = map.find(keys[row], ~Word{0}); });
}

template <class Word> void contains(const u64* words, const Word* keys, Word* answers, u64 rows) {
  const auto set = from_words<jcuhash::View<Word>>(words);
  with_thread_per_row(rows, [=] ON_CARD(u64 row) { answers[row] = set.contains(keys[row]) ? 0 : ~Word{0}; });
}

}  // namespace in_kernel

#define WITH_KEYS_AND(function, others)                                                      \
  (keys.bits == 64 ? in_kernel::function(words, keys.at<u64>(), others.at<u64>(), keys.size) \
                   : in_kernel::function(words, keys.at<u32>(), others.at<u32>(), keys.size))

EXPORT void kernel_add(const u64* words, const Array& keys) noexcept {
  keys.bits == 64 ? in_kernel::add(words, keys.at<u64>(), keys.size) : in_kernel::add(words, keys.at<u32>(), keys.size);
}
EXPORT void kernel_put(const u64* words, const Array& keys, const Array& values) noexcept {
  WITH_KEYS_AND(put, values);
}
EXPORT void kernel_merge(const u64* words, const Array& keys, const Array& values) noexcept {
  WITH_KEYS_AND(merge, values);
}
EXPORT void kernel_get(const u64* words, const Array& keys, const Array& answers) noexcept {
  WITH_KEYS_AND(get, answers);
}
/// A key that is there gets 0.
EXPORT void kernel_contains(const u64* words, const Array& keys, const Array& answers) noexcept {
  WITH_KEYS_AND(contains, answers);
}
