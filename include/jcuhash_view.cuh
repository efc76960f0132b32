// Uses a map, set or index of JCuHash from inside your own kernel. It needs no other header, so NVRTC takes it too. For a
// table on the CPU, it works in host code, from any threads.
//
//   extern "C" __global__ void price(jcuhash::View<int, double> prices, const int* items, double* out, int count) {
//     int row = blockIdx.x * blockDim.x + threadIdx.x;
//     if (row < count) out[row] = prices.find(items[row], 0.0);
//   }
//
// A kernel takes a `View`, `Writer`, `Indexer` or `Eraser` by value: those are at the end of this file. Its bytes are
// `argument()` of an open `KernelView` or `KernelWriter` in Java, and `words()` in Rust. Their layout is private, so compile
// against the header of the library that made them. An argument of another layout, class or width traps.
//
// `Key` is an integer of 4 or 8 bytes. `Value` is a map's value type, or `int` for the ids of an index.
#pragma once

#ifdef __CUDACC__
#define JCUHASH_CALLABLE __host__ __device__ __forceinline__
#else
#define JCUHASH_CALLABLE inline
#endif

#if defined(_MSC_VER) && !defined(__CUDA_ARCH__)
extern "C" long _InterlockedCompareExchange(long volatile*, long, long);
extern "C" long long _InterlockedCompareExchange64(long long volatile*, long long, long long);
#endif

namespace jcuhash {

// The values of a set.
struct NoValue {};

enum class Outcome { Added, Existing, Failed };

// Where a key lies. The library's own kernels use this too, and rust/core/src/layout/ explains it.
namespace layout {

using u32 = unsigned;
using u64 = unsigned long long;

constexpr u32 BUCKET_BYTES = 64;

struct Hash {
  u32 place, stride;
};

JCUHASH_CALLABLE Hash hash_of(u32 key, u64 seed) {
  u32 bits = key ^ u32(seed);
  bits = (bits ^ bits >> 16) * 0x85ebca6bu + u32(seed >> 32);
  bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
  return {bits, (bits ^ bits >> 16) * 0x9e3779b1u};
}

JCUHASH_CALLABLE Hash hash_of(u64 key, u64 seed) {
  u64 bits = key ^ seed;
  bits = (bits ^ bits >> 32) * 0xff51afd7ed558ccdull;
  bits = (bits ^ bits >> 32) * 0xc4ceb9fe1a85ec53ull;
  return {u32(bits >> 32), u32(bits)};
}

// Maps 32 random bits evenly to the numbers below `range`.
JCUHASH_CALLABLE u32 scale(u32 bits, u32 range) {
#ifdef __CUDA_ARCH__
  return __umulhi(bits, range);
#else
  return u32(u64(bits) * range >> 32);
#endif
}

JCUHASH_CALLABLE u32 home_bucket(Hash hash, u32 buckets) { return scale(hash.place, buckets); }
JCUHASH_CALLABLE u32 stash_home(Hash hash, u32 buckets) { return scale(hash.stride, buckets); }

// A key's candidate that comes so many steps after `bucket`.
JCUHASH_CALLABLE u32 later_bucket(u32 bucket, Hash hash, u32 segment_bits, u32 steps) {
  const u32 within_segment = (1u << segment_bits) - 1, stride = hash.stride >> (32 - segment_bits) | 1;
  return (bucket & ~within_segment) | ((bucket + steps * stride) & within_segment);
}

JCUHASH_CALLABLE bool is_marked(const u32* marks, u32 bucket) { return marks[bucket / 32] >> bucket % 32 & 1; }

template <u32 KEY_BYTES, u32 VALUE_BYTES> struct Shape {
  // A bucket has its keys first, and its values from this byte on.
  static constexpr u32 SLOTS = BUCKET_BYTES / (KEY_BYTES + VALUE_BYTES), FIRST_VALUE = BUCKET_BYTES - SLOTS * VALUE_BYTES;
  // A writer's slot has one key, and in its second half the value.
  static constexpr u32 WRITER_SLOT_BYTES = KEY_BYTES + VALUE_BYTES == 12 ? 16 : KEY_BYTES + VALUE_BYTES;
};

}  // namespace layout

namespace detail {

using namespace layout;

template <u32 BYTES> struct WordOf {
  using Type = u32;
};
template <> struct WordOf<8> {
  using Type = u64;
};
// The unsigned integer as wide as `T`.
template <class T> using Bits = typename WordOf<sizeof(T)>::Type;

template <class T> JCUHASH_CALLABLE Bits<T> bits_of(T value) {
  union {
    T value;
    Bits<T> bits;
  } both = {value};
  return both.bits;
}

// What differs between a GPU and the host. `peek` may give an older value.
#ifdef __CUDA_ARCH__

template <class T> JCUHASH_CALLABLE T peek(const T* at) { return *at; }
template <class T> JCUHASH_CALLABLE T load(const T* at) { return *static_cast<const volatile T*>(at); }
template <class T> JCUHASH_CALLABLE T compare_and_swap(T* at, T expected, T value) { return atomicCAS(at, expected, value); }
template <class T> JCUHASH_CALLABLE void fill_in(T* all_ones, T value) { *static_cast<volatile T*>(all_ones) = value; }
JCUHASH_CALLABLE u64 count_one(u64* counter) { return atomicAdd(counter, 1ull); }
JCUHASH_CALLABLE void release_bit(u32* word, u32 bit) { __threadfence(), atomicAnd(word, ~bit); }
JCUHASH_CALLABLE u32 thread_group() { return blockIdx.x + blockIdx.y + blockIdx.z; }
// A lane must not start to wait for one of its own warp that has yet to run, as it would in code for GPUs before Volta.
JCUHASH_CALLABLE void rejoin() { __syncwarp(__activemask()); }
JCUHASH_CALLABLE void pause() {
#if __CUDA_ARCH__ >= 700
  __nanosleep(20);
#endif
}
JCUHASH_CALLABLE void trap() { __trap(); }

#else

#ifdef _MSC_VER
template <class T> T load(const T* at) { return *static_cast<const volatile T*>(at); }
inline u32 compare_and_swap(u32* at, u32 expected, u32 value) {
  return _InterlockedCompareExchange(reinterpret_cast<long*>(at), value, expected);
}
inline u64 compare_and_swap(u64* at, u64 expected, u64 value) {
  return _InterlockedCompareExchange64(reinterpret_cast<long long*>(at), value, expected);
}
inline void trap() { __debugbreak(); }
#else
template <class T> T load(const T* at) { return __atomic_load_n(at, __ATOMIC_ACQUIRE); }
template <class T> T compare_and_swap(T* at, T expected, T value) { return __sync_val_compare_and_swap(at, expected, value); }
inline void trap() { __builtin_trap(); }
#endif

template <class T> T add(T* at, T amount) {
  for (;;) {
    const T old = load(at);
    if (compare_and_swap(at, old, old + amount) == old) return old;
  }
}
template <class T> T peek(const T* at) { return load(at); }
template <class T> void fill_in(T* all_ones, T value) { compare_and_swap(all_ones, ~T(0), value); }
inline u64 count_one(u64* counter) { return add(counter, 1ull); }
inline void release_bit(u32* word, u32 bit) { add(word, 0u - bit); }
inline u32 thread_group() {
  const char on_own_stack = 0;
  return hash_of(reinterpret_cast<u64>(&on_own_stack) >> 16, 0).place;
}
inline void rejoin() {}
inline void pause() {}

#endif

// An argument names its class, and the version of all layouts here.
enum class Role : u32 { View = 1, Writer = 0x101, Indexer = 0x201, Eraser = 0x301 };

// The container's own buckets.
template <class Key, class Value> struct Table {
  static_assert(sizeof(Key) == 4 || sizeof(Key) == 8, "a key has 4 or 8 bytes");
  using Word = Bits<Key>;
  static constexpr u32 VALUE_BYTES = sizeof(Value) / 4 * 4, SLOTS = Shape<sizeof(Key), VALUE_BYTES>::SLOTS;
  // It marks an empty slot. So that key has a place of its own after all others, where it is stored as 0.
  static constexpr Word EMPTY = ~Word(0);

  char *buckets, *stash;  // null if they hold no key
  u64 seed;
  u32 bucket_count, stash_count;
  unsigned char segment_bits, choices, key_bytes, value_bytes;
  Role role;

  struct Found {
    char* bucket;  // null if the key is absent
    u32 slot;
    bool is_stashed;

    JCUHASH_CALLABLE Value* value() const {
      static_assert(VALUE_BYTES > 0, "a set has no values");
      return bucket ? reinterpret_cast<Value*>(bucket + Shape<sizeof(Key), VALUE_BYTES>::FIRST_VALUE) + slot : nullptr;
    }
  };

  JCUHASH_CALLABLE static Word stored(Word key) { return key == EMPTY ? 0 : key; }

  JCUHASH_CALLABLE static Found search(char* array, u32 bucket, Word key, bool is_stashed) {
    char* start = array + u64(bucket) * BUCKET_BYTES;
    // The keys and perhaps a few more bytes, so that a GPU loads them sixteen at a time.
    struct alignas(16) Keys {
      Word slots[(SLOTS * sizeof(Key) + 15) / 16 * 16 / sizeof(Key)];
    };
#ifdef __CUDA_ARCH__
    const Keys keys = *reinterpret_cast<const Keys*>(start);
#else
    const Keys& keys = *reinterpret_cast<const Keys*>(start);
#endif
    u32 found = SLOTS;
    for (u32 slot = 0; slot < SLOTS; slot++) found = peek(keys.slots + slot) == key ? slot : found;
    return {found < SLOTS ? start : nullptr, found, is_stashed};
  }

  JCUHASH_CALLABLE static bool has_overflowed(const char* array, u32 count, u32 bucket) {
    return is_marked(reinterpret_cast<const u32*>(array + (u64(count) + 1) * BUCKET_BYTES), bucket);
  }

  JCUHASH_CALLABLE Found locate(Word key, Role of_caller) const {
    if (role != of_caller || key_bytes != sizeof(Key) || value_bytes != VALUE_BYTES) trap();
    if (!buckets) return {};
    const Hash hash = hash_of(key, seed);
    u32 bucket = key == EMPTY ? bucket_count : home_bucket(hash, bucket_count);
    for (u32 choice = 0; choice < choices; choice++) {
      const Found found = search(buckets, bucket, stored(key), false);
      if (found.bucket || key == EMPTY || !has_overflowed(buckets, bucket_count, bucket)) return found;
      bucket = later_bucket(bucket, hash, segment_bits, 1);
    }
    bucket = stash_home(hash, stash_count);
    for (u32 left = stash_count; left > 0; left--) {
      const Found found = search(stash, bucket, key, true);
      if (found.bucket || !has_overflowed(stash, stash_count, bucket)) return found;
      bucket = bucket + 1 < stash_count ? bucket + 1 : 0;
    }
    return {};
  }
};

enum Counter : u32 { ADDED, FAILED, ERASED, ERASED_FROM_STASH };

// What a writer, an indexer and an eraser are made of. rust/core/src/containers/kernel_writer.rs fills it in.
//
// No key of the table moves, and none is added to it. New keys go to slots of their own, with linear probing, and closing
// takes them from there. A slot's key is set once, so all threads that bring one key meet at one slot.
template <class Key, class Value> struct Changes {
  using Buckets = Table<Key, Value>;
  using Word = Bits<Key>;
  static constexpr u32 SLOT_BYTES = Shape<sizeof(Key), Buckets::VALUE_BYTES>::WRITER_SLOT_BYTES;
  // Such a value comes into its slot together with its key. Any other is pending for a moment.
  static constexpr bool IS_PACKED = sizeof(Key) == 4 && Buckets::VALUE_BYTES == 4;
  // A search starts at a multiple of this many slots, which one access to memory brings.
  static constexpr u32 SLOTS_PER_START = 32 / SLOT_BYTES;
  // After each stretch of so many slots, a search asks whether it may go on.
  static constexpr u32 STRETCH = 64;
  // Threads share so many sets of counters, each in a cache line of its own. One more line has the reach.
  static constexpr u32 COUNTER_LINES = 32, WORDS_PER_LINE = 16;

  Buckets table;
  u64* counters;
  char* slots;  // all ones at first; then comes one for the key of all ones, and then a bit for each
  u64 slot_count, seed, promised_keys, initial_value;
  const int* free_ids;  // an indexer gives these out first, and then those from `next_id` on
  u32 free_id_count, next_id;

  struct Claim {
    u64 slot;
    Outcome outcome;
  };

  JCUHASH_CALLABLE void count(Counter counter) const { count_one(counters + thread_group() % COUNTER_LINES * WORDS_PER_LINE + counter); }
  JCUHASH_CALLABLE Word* key_at(u64 slot) const { return reinterpret_cast<Word*>(slots + slot * SLOT_BYTES); }
  JCUHASH_CALLABLE Bits<Value>* value_at(u64 slot) const {
    return reinterpret_cast<Bits<Value>*>(slots + slot * SLOT_BYTES + SLOT_BYTES / 2);
  }

  JCUHASH_CALLABLE u64 first_slot(Word key) const {
    if (key == Buckets::EMPTY) return slot_count;
    return u64(scale(hash_of(key, seed).place, u32(slot_count / SLOTS_PER_START))) * SLOTS_PER_START;
  }
  JCUHASH_CALLABLE u64 next_slot(u64 slot) const { return slot + 1 < slot_count ? slot + 1 : 0; }

  // No key lies further from its first slot than this, or than one stretch.
  JCUHASH_CALLABLE u64* reach() const { return counters + COUNTER_LINES * WORDS_PER_LINE; }

  // The reach grows only while no more keys have come than were promised room. So those always find it, and a search in
  // slots that are overfull stays short.
  JCUHASH_CALLABLE bool may_go_beyond(u64 steps) const {
    if (steps < load(reach())) return true;
    u64 added = 0;
    for (u32 line = 0; line < COUNTER_LINES; line++) added += load(counters + line * WORDS_PER_LINE + ADDED);
    if (added > promised_keys || steps >= slot_count) return false;
    for (u64 known = 0; known <= steps;) known = compare_and_swap(reach(), known, steps + STRETCH);
    return true;
  }

  // Finds the slot of a key that the table lacks, or takes one for it.
  JCUHASH_CALLABLE Claim claim(Word key, Bits<Value> packed_value) const {
    const Word stored = Buckets::stored(key);
    for (u64 slot = first_slot(key), steps = 1;; slot = next_slot(slot), steps++) {
      Word held = peek(key_at(slot));
      if (held == Buckets::EMPTY) {
        held = IS_PACKED ? Word(compare_and_swap(reinterpret_cast<u64*>(key_at(slot)), ~0ull, u64(packed_value) << 32 | stored))
                         : compare_and_swap(key_at(slot), held, stored);
        if (held == Buckets::EMPTY) return {slot, Outcome::Added};
      }
      if (held == stored) return {slot, Outcome::Existing};
      if (steps % STRETCH == 0 && !may_go_beyond(steps)) return {slot, Outcome::Failed};
    }
  }

  JCUHASH_CALLABLE bool has_added(Word key) const {
    for (u64 slot = first_slot(key), steps = 1;; slot = next_slot(slot), steps++) {
      const Word held = load(key_at(slot));
      if (held == Buckets::stored(key)) return true;
      if (held == Buckets::EMPTY || (steps % STRETCH == 0 && steps >= load(reach()))) return false;
    }
  }

  // Has the bit `slot % 32` set while the slot's value is pending. It lies in the slot itself where that has room.
  JCUHASH_CALLABLE u32* pending_word(u64 slot) const {
    if (sizeof(Key) == sizeof(Value)) return reinterpret_cast<u32*>(key_at(slot_count + 1)) + slot / 32;
    return reinterpret_cast<u32*>(key_at(slot)) + (sizeof(Key) == 4 ? 1 : 3);
  }

  // As `claim`, and gives a new key its value.
  JCUHASH_CALLABLE Claim add(Word key, Bits<Value> value) const {
    const Claim claimed = claim(key, value);
    if (claimed.outcome == Outcome::Added && Buckets::VALUE_BYTES > 0 && !IS_PACKED) {
      fill_in(value_at(claimed.slot), value);
      release_bit(pending_word(claimed.slot), 1u << claimed.slot % 32);
    }
    if (claimed.outcome == Outcome::Added) count(ADDED);
    if (claimed.outcome == Outcome::Failed) count(FAILED);
    return claimed;
  }

  JCUHASH_CALLABLE void wait_for_value(u64 slot) const {
    if (IS_PACKED) return;
    rejoin();
    while (load(pending_word(slot)) >> slot % 32 & 1) pause();
  }
};

}  // namespace detail

// Looks keys up in a map, a set or an index.
template <class Key, class Value = NoValue> class View {
 public:
  JCUHASH_CALLABLE bool contains(Key key) const { return table.locate(key, detail::Role::View).bucket != nullptr; }

  // The key's value, or null. It stays valid for as long as the view is open.
  JCUHASH_CALLABLE const Value* find(Key key) const { return table.locate(key, detail::Role::View).value(); }

  JCUHASH_CALLABLE Value find(Key key, Value missing) const {
    const Value* value = find(key);
    return value ? *value : missing;
  }

 private:
  detail::Table<Key, Value> table;
};

// Adds keys to a map or a set. Of all threads that bring one new key, exactly one adds it. A call fails only once more keys
// have come than the writer was opened for.
template <class Key, class Value = NoValue> class Writer {
 public:
  // The value of the call that added the key stays.
  JCUHASH_CALLABLE Outcome insert(Key key, Value value) const {
    return is_old(key) ? Outcome::Existing : changes.add(key, detail::bits_of(value)).outcome;
  }

  JCUHASH_CALLABLE Outcome insert(Key key) const {
    static_assert(sizeof(Value) < 4, "a map's key needs a value");
    return is_old(key) ? Outcome::Existing : changes.add(key, 0).outcome;
  }

  // The key's value, for your own atomics, or null if the call has failed. A new key has the writer's initial value. The
  // pointer stays valid for as long as the writer is open.
  JCUHASH_CALLABLE Value* find_or_insert(Key key) const {
    if (Value* old = changes.table.locate(key, detail::Role::Writer).value()) return old;
    const auto claimed = changes.add(key, detail::Bits<Value>(changes.initial_value));
    if (claimed.outcome == Outcome::Failed) return nullptr;
    changes.wait_for_value(claimed.slot);
    return reinterpret_cast<Value*>(changes.value_at(claimed.slot));
  }

  // It also knows the keys that this writer has added.
  JCUHASH_CALLABLE bool contains(Key key) const { return is_old(key) || changes.has_added(key); }

 private:
  detail::Changes<Key, Value> changes;

  JCUHASH_CALLABLE bool is_old(Key key) const { return changes.table.locate(key, detail::Role::Writer).bucket != nullptr; }
};

// Adds keys to an index. New keys take the lowest ids that are not in use, in any order.
template <class Key> class Indexer {
 public:
  // The key's id, or -1 if the call has failed.
  JCUHASH_CALLABLE int add(Key key) const {
    using namespace detail;
    if (const int* old = changes.table.locate(key, Role::Indexer).value()) return *old;
    const auto claimed = changes.claim(key, PENDING);
    if (claimed.outcome == Outcome::Failed) return changes.count(FAILED), -1;
    u32 id = PENDING;
    if (claimed.outcome == Outcome::Added) {
      const u32 number = u32(count_one(changes.counters + ADDED)), free_ids = changes.free_id_count;
      id = number < free_ids ? changes.free_ids[number] : changes.next_id + (number - free_ids);
      fill_in(changes.value_at(claimed.slot), id);
    }
    rejoin();
    while (id == PENDING && (id = load(changes.value_at(claimed.slot))) == PENDING) detail::pause();
    return int(id);
  }

 private:
  static constexpr unsigned PENDING = ~0u;
  detail::Changes<Key, int> changes;
};

// Removes keys from a map or a set.
template <class Key, class Value = NoValue> class Eraser {
 public:
  // Of all threads that bring one key that was there, exactly one gets true.
  JCUHASH_CALLABLE bool erase(Key key) const {
    using Table = detail::Table<Key, Value>;
    using Word = typename Table::Word;
    const auto found = changes.table.locate(key, detail::Role::Eraser);
    if (!found.bucket) return false;
    const Word stored = Table::stored(key);
    if (detail::compare_and_swap(reinterpret_cast<Word*>(found.bucket) + found.slot, stored, Word(Table::EMPTY)) != stored) return false;
    changes.count(detail::ERASED);
    if (found.is_stashed) changes.count(detail::ERASED_FROM_STASH);
    return true;
  }

 private:
  detail::Changes<Key, Value> changes;
};

}  // namespace jcuhash

#undef JCUHASH_CALLABLE
