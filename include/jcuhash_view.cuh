// Uses a map, set or index of JCuHash from inside your own kernel. It needs no other header, so NVRTC takes it too. For
// a table on the CPU, it works in host code, from any threads.
//
//   extern "C" __global__ void price(jcuhash::View<int, double> prices, const int* items, double* out, int count) {
//     int row = blockIdx.x * blockDim.x + threadIdx.x;
//     if (row < count) out[row] = prices.find(items[row], 0.0);
//   }
//
// A kernel takes a `View`, `Writer`, `Indexer` or `Eraser` by value: those are at the end of this file. Its bytes are
// `argument()` of an open `KernelView` or `KernelWriter` in Java, and `words()` in Rust. Their layout is private, so
// compile against the header of the library that made them. An argument of another layout, class or width traps.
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
  static constexpr u32 SLOTS = BUCKET_BYTES / (KEY_BYTES + VALUE_BYTES),
                       FIRST_VALUE = BUCKET_BYTES - SLOTS * VALUE_BYTES;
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

template <class T> JCUHASH_CALLABLE T from_bits(Bits<T> bits) {
  union {
    Bits<T> bits;
    T value;
  } both = {bits};
  return both.value;
}

// What differs between a GPU and the host.
#ifdef __CUDA_ARCH__

// A look at a bucket, or at as many bytes of a writer's slots, which may show older values. It is loaded in one go.
struct alignas(16) Glance {
  u32 words[BUCKET_BYTES / 4];

  JCUHASH_CALLABLE static Glance at(const char* start) { return *reinterpret_cast<const Glance*>(start); }
  template <class Word> JCUHASH_CALLABLE Word read(u32 byte) const {
    return sizeof(Word) == 4 ? words[byte / 4] : Word(u64(words[byte / 4 + 1]) << 32 | words[byte / 4]);
  }
};

template <class T> JCUHASH_CALLABLE T load(const T* at) { return *static_cast<const volatile T*>(at); }
template <class T> JCUHASH_CALLABLE T compare_and_swap(T* at, T expected, T value) {
  return atomicCAS(at, expected, value);
}
template <class T> JCUHASH_CALLABLE void fill_in(T* at, T, T value) { *static_cast<volatile T*>(at) = value; }
JCUHASH_CALLABLE u64 count_one(u64* counter) { return atomicAdd(counter, 1ull); }
JCUHASH_CALLABLE u32 thread_group() { return blockIdx.x + blockIdx.y + blockIdx.z; }
// A lane must not start to wait for one of its own warp that has yet to run, as it would in code for GPUs before Volta.
JCUHASH_CALLABLE void rejoin() { __syncwarp(__activemask()); }
JCUHASH_CALLABLE void pause() {
#if __CUDA_ARCH__ >= 700
  __nanosleep(20);
#endif
}
JCUHASH_CALLABLE void trap() { __trap(); }
// Lets the compiler choose the faster atomics for a pointer that it cannot trace.
template <class T> JCUHASH_CALLABLE T* in_global_memory(T* pointer) {
#if __CUDACC_VER_MAJOR__ >= 12
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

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
template <class T> T compare_and_swap(T* at, T expected, T value) {
  return __sync_val_compare_and_swap(at, expected, value);
}
inline void trap() { __builtin_trap(); }
#endif

struct Glance {
  const char* start;

  static Glance at(const char* start) { return {start}; }
  template <class Word> Word read(u32 byte) const { return load(reinterpret_cast<const Word*>(start + byte)); }
};

template <class T> void fill_in(T* at, T vacant, T value) { compare_and_swap(at, vacant, value); }
inline u64 count_one(u64* counter) {
  for (;;) {
    const u64 old = load(counter);
    if (compare_and_swap(counter, old, old + 1) == old) return old;
  }
}
inline u32 thread_group() {
  const char on_own_stack = 0;
  return hash_of(reinterpret_cast<u64>(&on_own_stack) >> 16, 0).place;
}
inline void rejoin() {}
inline void pause() {}
template <class T> T* in_global_memory(T* pointer) { return pointer; }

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

  static constexpr u32 FIRST_VALUE = Shape<sizeof(Key), VALUE_BYTES>::FIRST_VALUE;

  struct Found {
    char* bucket;  // null if the key is absent
    u32 slot;
    bool is_stashed;
    Bits<Value> seen_value;

    JCUHASH_CALLABLE Value* value() const {
      static_assert(VALUE_BYTES > 0, "a set has no values");
      return bucket ? reinterpret_cast<Value*>(bucket + FIRST_VALUE) + slot : nullptr;
    }
  };

  JCUHASH_CALLABLE static Word stored(Word key) { return key == EMPTY ? 0 : key; }

  // A value that is loaded after its key has mostly left a GPU's cache by then, so `SEES_VALUE` takes both at once.
  template <bool SEES_VALUE> JCUHASH_CALLABLE static Found search(char* array, u32 bucket, Word key, bool is_stashed) {
    char* start = array + u64(bucket) * BUCKET_BYTES;
    const Glance seen = Glance::at(start);
    u32 found = SLOTS;
    Bits<Value> seen_value = 0;
    for (u32 slot = 0; slot < SLOTS; slot++) {
      const bool is_match = seen.read<Word>(slot * sizeof(Key)) == key;
      found = is_match ? slot : found;
      if (SEES_VALUE) seen_value |= seen.read<Bits<Value>>(FIRST_VALUE + slot * VALUE_BYTES) * is_match;
    }
    return {found < SLOTS ? start : nullptr, found, is_stashed, seen_value};
  }

  JCUHASH_CALLABLE static bool has_overflowed(const char* array, u32 count, u32 bucket) {
    return is_marked(reinterpret_cast<const u32*>(array + (u64(count) + 1) * BUCKET_BYTES), bucket);
  }

  template <bool SEES_VALUE = false> JCUHASH_CALLABLE Found locate(Word key, Role of_caller) const {
    if (role != of_caller || key_bytes != sizeof(Key) || value_bytes != VALUE_BYTES) trap();
    if (!buckets) return {};
    const Hash hash = hash_of(key, seed);
    u32 bucket = key == EMPTY ? bucket_count : home_bucket(hash, bucket_count);
    for (u32 choice = 0; choice < choices; choice++) {
      const Found found = search<SEES_VALUE>(buckets, bucket, stored(key), false);
      if (found.bucket || key == EMPTY || !has_overflowed(buckets, bucket_count, bucket)) return found;
      bucket = later_bucket(bucket, hash, segment_bits, 1);
    }
    bucket = stash_home(hash, stash_count);
    for (u32 left = stash_count; left > 0; left--) {
      const Found found = search<SEES_VALUE>(stash, bucket, key, true);
      if (found.bucket || !has_overflowed(stash, stash_count, bucket)) return found;
      bucket = bucket + 1 < stash_count ? bucket + 1 : 0;
    }
    return {};
  }
};

enum Counter : u32 { ADDED, FAILED, ERASED, ERASED_FROM_STASH };

// What a writer, an indexer and an eraser are made of. rust/core/src/containers/kernel_writer.rs fills it in.
//
// No key of the table moves, and none is added to it. New keys go to slots of their own, with linear probing from the
// start of a group, and closing takes them from there. A slot's key is set once, so all threads that bring one key meet
// at one slot.
//
// Every eight bytes of the slots are `vacant` at first. Where a slot has no more than eight, that is all ones, and one
// swap sets a key and its value. A wider slot gets its key first, and its value is *pending* while it is still
// `vacant`, which is then a random number: a value of four bytes never equals it, and one of eight with a chance of
// 2^-63.
template <class Key, class Value> struct Changes {
  using Buckets = Table<Key, Value>;
  using Word = Bits<Key>;
  static constexpr u32 SLOT_BYTES = Shape<sizeof(Key), Buckets::VALUE_BYTES>::WRITER_SLOT_BYTES;
  static constexpr bool IS_WIDE = SLOT_BYTES > 8, IS_PACKED = Buckets::VALUE_BYTES > 0 && !IS_WIDE;
  using Swapped = typename WordOf<IS_PACKED ? 8 : sizeof(Key)>::Type;
  using ValueHalf = typename WordOf<SLOT_BYTES / 2>::Type;
  // One access to memory brings a group.
  static constexpr u32 GROUP_SLOTS = BUCKET_BYTES / SLOT_BYTES;
  // After each stretch of so many groups, a search asks whether it may go on.
  static constexpr u32 STRETCH = 16;
  // Threads share so many sets of counters, each in a cache line of its own. One more line has the reach.
  static constexpr u32 COUNTER_LINES = 32, WORDS_PER_LINE = 16;

  Buckets table;
  u64* counters;
  char* groups;  // after them comes one more, for the key of all ones
  u64 group_count, vacant, seed, promised_keys, initial_value;
  const int* free_ids;  // an indexer gives these out first, and then those from `next_id` on
  u32 free_id_count, next_id;

  struct Claim {
    char* slot;
    Outcome outcome;

    JCUHASH_CALLABLE ValueHalf* value() const { return reinterpret_cast<ValueHalf*>(slot + SLOT_BYTES / 2); }
  };

  JCUHASH_CALLABLE void count(Counter counter) const {
    count_one(counters + thread_group() % COUNTER_LINES * WORDS_PER_LINE + counter);
  }

  // What a slot holds for a key. It is never `vacant`.
  JCUHASH_CALLABLE Word disguised(Word key) const { return Buckets::stored(key) ^ Word(~vacant); }

  JCUHASH_CALLABLE u32 first_group(Word key) const {
    return key == Buckets::EMPTY ? u32(group_count) : scale(hash_of(key, seed).place, u32(group_count));
  }
  JCUHASH_CALLABLE u32 next_group(u32 group) const { return group + 1 < group_count ? group + 1 : 0; }

  // No key lies more groups from its first than this, or than one stretch.
  JCUHASH_CALLABLE u64* reach() const { return counters + COUNTER_LINES * WORDS_PER_LINE; }

  // The reach grows only while no more keys have come than were promised room. So those always find it, and a search in
  // slots that are overfull stays short.
  JCUHASH_CALLABLE bool may_go_beyond(u64 steps) const {
    if (steps < load(reach())) return true;
    u64 added = 0;
    for (u32 line = 0; line < COUNTER_LINES; line++) added += load(counters + line * WORDS_PER_LINE + ADDED);
    if (added > promised_keys || steps >= group_count) return false;
    for (u64 known = 0; known <= steps;) known = compare_and_swap(reach(), known, steps + STRETCH);
    return true;
  }

  // Finds the slot of a key that the table lacks, or takes one for it.
  JCUHASH_CALLABLE Claim claim(Word key, Bits<Value> packed_value) const {
    const Word wanted = disguised(key);
    const Swapped filled = Swapped(u64(IS_PACKED ? packed_value : 0) << 32 | wanted);
    for (u32 group = first_group(key), steps = 1;; group = next_group(group), steps++) {
      char* start = groups + u64(group) * BUCKET_BYTES;
      const Glance seen = Glance::at(start);
      u32 first_vacant = GROUP_SLOTS, equal = GROUP_SLOTS;
      for (u32 slot = GROUP_SLOTS; slot-- > 0;) {
        const Swapped held = seen.read<Swapped>(slot * SLOT_BYTES);
        first_vacant = held == Swapped(vacant) ? slot : first_vacant;
        equal = Word(held) == wanted ? slot : equal;
      }
      if (equal < GROUP_SLOTS) return {start + equal * SLOT_BYTES, Outcome::Existing};
      for (char* slot = start + first_vacant * SLOT_BYTES; slot < start + BUCKET_BYTES; slot += SLOT_BYTES) {
        const Swapped held = compare_and_swap(reinterpret_cast<Swapped*>(slot), Swapped(vacant), filled);
        if (held == Swapped(vacant)) return {slot, Outcome::Added};
        if (Word(held) == wanted) return {slot, Outcome::Existing};
      }
      if (steps % STRETCH == 0 && !may_go_beyond(steps)) return {start, Outcome::Failed};
    }
  }

  JCUHASH_CALLABLE bool has_added(Word key) const {
    for (u32 group = first_group(key), steps = 1;; group = next_group(group), steps++) {
      for (u32 slot = 0; slot < GROUP_SLOTS; slot++) {
        const Word held = load(reinterpret_cast<Word*>(groups + u64(group) * BUCKET_BYTES + slot * SLOT_BYTES));
        if (held == disguised(key)) return true;
        if (held == Word(vacant)) return false;
      }
      if (steps % STRETCH == 0 && steps >= load(reach())) return false;
    }
  }

  // As `claim`, and gives a new key its value.
  JCUHASH_CALLABLE Claim add(Word key, Bits<Value> value) const {
    const Claim claimed = claim(key, value);
    if (claimed.outcome == Outcome::Added && IS_WIDE) set_value(claimed, value);
    if (claimed.outcome == Outcome::Added) count(ADDED);
    if (claimed.outcome == Outcome::Failed) count(FAILED);
    return claimed;
  }

  JCUHASH_CALLABLE void set_value(Claim added, ValueHalf value) const {
    fill_in(added.value(), ValueHalf(vacant), value);
  }

  JCUHASH_CALLABLE void wait_for_value(Claim claimed) const {
    rejoin();
    while (claimed.outcome == Outcome::Existing && load(claimed.value()) == ValueHalf(vacant)) pause();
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
    const auto found = table.template locate<true>(key, detail::Role::View);
    return found.bucket ? detail::from_bits<Value>(found.seen_value) : missing;
  }

 private:
  detail::Table<Key, Value> table;
};

// Adds keys to a map or a set. Of all threads that bring one new key, exactly one adds it. A call fails only once more
// keys have come than the writer was opened for.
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

  // The key's value, for your own atomics, or null if the call has failed. A new key has the writer's initial value.
  // The pointer stays valid for as long as the writer is open.
  JCUHASH_CALLABLE Value* find_or_insert(Key key) const {
    Value* value = changes.table.locate(key, detail::Role::Writer).value();
    if (!value) {
      const auto claimed = changes.add(key, detail::Bits<Value>(changes.initial_value));
      if (changes.IS_WIDE) changes.wait_for_value(claimed);
      if (claimed.outcome != Outcome::Failed) value = reinterpret_cast<Value*>(claimed.value());
    }
    return detail::in_global_memory(value);
  }

  // It also knows the keys that this writer has added.
  JCUHASH_CALLABLE bool contains(Key key) const { return is_old(key) || changes.has_added(key); }

 private:
  detail::Changes<Key, Value> changes;

  JCUHASH_CALLABLE bool is_old(Key key) const {
    return changes.table.locate(key, detail::Role::Writer).bucket != nullptr;
  }
};

// Adds keys to an index. New keys take the lowest ids that are not in use, in any order.
template <class Key> class Indexer {
 public:
  // The key's id, or -1 if the call has failed.
  JCUHASH_CALLABLE int add(Key key) const {
    using namespace detail;
    if (const int* old = changes.table.locate(key, Role::Indexer).value()) return *old;
    // The id is pending even in a narrow slot, since only the thread that has added the key may draw one.
    const auto claimed = changes.claim(key, u32(changes.vacant));
    if (claimed.outcome == Outcome::Failed) return changes.count(FAILED), -1;
    u32 id = 0;
    if (claimed.outcome == Outcome::Added) {
      const u32 number = u32(count_one(changes.counters + ADDED)), free_ids = changes.free_id_count;
      id = number < free_ids ? changes.free_ids[number] : changes.next_id + (number - free_ids);
      changes.set_value(claimed, id);
    }
    changes.wait_for_value(claimed);
    return int(claimed.outcome == Outcome::Added ? id : load(claimed.value()));
  }

 private:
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
    if (detail::compare_and_swap(reinterpret_cast<Word*>(found.bucket) + found.slot, stored, Word(Table::EMPTY)) !=
        stored)
      return false;
    changes.count(detail::ERASED);
    if (found.is_stashed) changes.count(detail::ERASED_FROM_STASH);
    return true;
  }

 private:
  detail::Changes<Key, Value> changes;
};

}  // namespace jcuhash

#undef JCUHASH_CALLABLE
