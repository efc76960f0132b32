// Gives codes their ids in one pass, in no order. Mirrors rust/core/src/passes/ids.rs, which explains the two indexes.
//
// The row that claims a new code takes the next id. No thread waits for that: a row that meets a claimed code whose id
// is not written yet stays `PENDING`, and a second kernel settles it.
#pragma once
#include "../primitives/report.cuh"
#include "code.cuh"

constexpr u32 NO_ID = ~0u, PENDING = NO_ID - 1;

EXPORTED struct IdIndex {
  void* memory;
  u64 len;
  u64 least, seed;  // for places, and for slots
};

// What a place or a slot holds, as a row with some code sees it.
enum class Holder { Nobody, ThisCode, OtherCode };

// In both indexes, `load` may give an older state from L1, and `claim` gives what the slot held before.
template <class C> struct PlaceIndex {
  using Code = C;
  using Held = u32;
  const IdIndex& index;

  DEVICE u64 home(Code code) const { return Code(code - Code(index.least)); }
  DEVICE u64 next(u64 at) const { return at; }
  DEVICE u32* id(u64 at) const { return static_cast<u32*>(index.memory) + at; }
  DEVICE Held load(u64 at) const { return __ldca(id(at)); }
  DEVICE Held claim(Code, u64 at) const { return atomicCAS(id(at), NO_ID, PENDING); }
  static DEVICE Holder holder(Held held, Code) { return held == NO_ID ? Holder::Nobody : Holder::ThisCode; }
  static DEVICE u32 id_in(Held held) { return held; }
};

template <class C> struct SlotIndex {
  using Code = C;
  struct Held {
    u64 code;
    u32 id;
  };
  const IdIndex& index;

  DEVICE u64 home(u64 code) const {
    if (code == EMPTY<u64>) return index.len;
    return __umul64hi(mix(code ^ index.seed, 0x9e3779b97f4a7c15) * 0xd1342543de82ef95, index.len);
  }

  DEVICE u64 next(u64 at) const { return at + 1 == index.len ? 0 : at + 1; }
  DEVICE u64* code_at(u64 at) const { return static_cast<u64*>(index.memory) + 2 * at; }
  DEVICE u32* id(u64 at) const { return reinterpret_cast<u32*>(code_at(at) + 1); }

  DEVICE Held load(u64 at) const {
    const uint4 words = __ldca(reinterpret_cast<const uint4*>(code_at(at)));
    return {u64(words.y) << 32 | words.x, words.z};
  }

  // The code of all ones looks like no code, so its slot is claimed by the id.
  DEVICE Held claim(u64 code, u64 at) const {
    if (code == EMPTY<u64>) return {code, atomicCAS(id(at), NO_ID, PENDING)};
    return {atomicCAS(code_at(at), EMPTY<u64>, code), NO_ID};
  }

  static DEVICE Holder holder(Held held, u64 code) {
    if (held.code == EMPTY<u64> && (code != EMPTY<u64> || held.id == NO_ID)) return Holder::Nobody;
    return held.code == code ? Holder::ThisCode : Holder::OtherCode;
  }

  static DEVICE u32 id_in(Held held) { return held.id; }
};

// Finds the code's slot, or claims one. There must be room.
template <class Index> DEVICE u64 slot_of(const Index& index, typename Index::Code code) {
  for (u64 at = index.home(code);; at = index.next(at)) {
    Holder holder = Index::holder(index.load(at), code);
    if (holder == Holder::Nobody) holder = Index::holder(index.claim(code, at), code);
    if (holder != Holder::OtherCode) return at;
  }
}

// A search of so many steps means that the slots are nearly full. Every few, it asks whether another has found that.
constexpr u32 MOST_STEPS = 256, STEPS_UNASKED = 8;

EXPORTED struct IdArguments {
  IdIndex index;
  const void* codes;
  u32 *ids, *first_rows;
  Status* status;  // counts the new codes in `keys`; no row from `unplaced` on is pending
  u32 from, end;   // the rows of this launch
  u32 first_id, room;
};

template <class Index> DEVICE void number(const IdArguments& a) {
  using Code = typename Index::Code;
  const Index index = {a.index};
  const u32 first = a.from + u32(key_row(0));
  Code codes[KEY_ITEMS];
  u64 at[KEY_ITEMS];
  u32 ids[KEY_ITEMS], won = 0, pending = 0;
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++)
    codes[item] = __ldcs(static_cast<const Code*>(a.codes) + least(first + item * KEY_THREADS, a.end - 1));
  u32 searching = 0;
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++) {
    at[item] = index.home(codes[item]), ids[item] = NO_ID;
    searching |= u32(first + item * KEY_THREADS < a.end) << item;
  }
  // Each turn takes one step of every search, so that their loads and atomics are under way together.
  for (u32 steps = 1, vacant = 0; searching; steps++) {
    typename Index::Held held[KEY_ITEMS];
    for_each_bit<KEY_ITEMS>(searching & ~vacant, [&](u32 item, u32) { held[item] = index.load(at[item]); });
    for_each_bit<KEY_ITEMS>(vacant, [&](u32 item, u32) { held[item] = index.claim(codes[item], at[item]); });
    const u32 claimed = vacant;
    vacant = 0;
    for_each_bit<KEY_ITEMS>(searching, [&](u32 item, u32 bit) {
      const Holder holder = Index::holder(held[item], codes[item]);
      if (holder == Holder::OtherCode) {
        at[item] = index.next(at[item]);
      } else if (holder == Holder::ThisCode) {
        ids[item] = Index::id_in(held[item]);
        pending |= ids[item] >= PENDING ? bit : 0;
        searching ^= bit;
      } else if (claimed & bit) {
        won |= bit;
        searching ^= bit;
      } else {
        vacant |= bit;
      }
    });
    if (searching && steps % STEPS_UNASKED == 0 && (steps >= MOST_STEPS || __ldcg(&a.status->overflow))) {
      a.status->overflow = 1;
      break;
    }
  }
  reconverge();

  if (__syncthreads_or(won)) {
    append_chosen<KEY_ITEMS>(&a.status->keys, won, [&](u32 item, u32 ticket) {
      ids[item] = a.first_id + least(ticket, a.room);
      __stcg(index.id(at[item]), ids[item]);
      if (ticket < a.room) a.first_rows[ticket] = first + item * KEY_THREADS;
      else if (ticket == a.room) a.status->overflow = 1;
    });
    __syncthreads();
  }
  bool is_pending = false;
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++) {
    if (pending >> item & 1) {
      ids[item] = least(__ldcg(index.id(at[item])), PENDING);
      is_pending |= ids[item] == PENDING;
    }
    if (first + item * KEY_THREADS < a.end) __stcs(a.ids + first + item * KEY_THREADS, ids[item]);
  }
  const u32 tile_end = least(first - threadIdx.x + KEY_ITEMS * KEY_THREADS, a.end);
  if (__any_sync(ALL_LANES, is_pending) && lane_index() == 0 && __ldcg(&a.status->unplaced) < tile_end)
    atomicMax(&a.status->unplaced, tile_end);
}
template <class Code> DEVICE void number_in_places(const IdArguments& a) { number<PlaceIndex<Code>>(a); }
template <class Code> DEVICE void number_in_slots(const IdArguments& a) { number<SlotIndex<Code>>(a); }
WIDTH_KERNELS(number_in_places, IdArguments, KEY_THREADS, 6, number_in_places)
WIDTH_KERNELS(number_in_slots, IdArguments, KEY_THREADS, 4, number_in_slots)

template <class Index> DEVICE void settle(const IdArguments& a) {
  const Index index = {a.index};
  const u32 first = u32(key_row(0));
  u32 ids[KEY_ITEMS];
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++)
    ids[item] = first + item * KEY_THREADS < a.end ? a.ids[first + item * KEY_THREADS] : 0;
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++) {
    if (ids[item] != PENDING) continue;
    const auto code = static_cast<const typename Index::Code*>(a.codes)[first + item * KEY_THREADS];
    a.ids[first + item * KEY_THREADS] = *index.id(slot_of(index, code));
  }
}
template <class Code> DEVICE void settle_in_places(const IdArguments& a) { settle<PlaceIndex<Code>>(a); }
template <class Code> DEVICE void settle_in_slots(const IdArguments& a) { settle<SlotIndex<Code>>(a); }
WIDTH_KERNELS(settle_in_places, IdArguments, KEY_THREADS, 8, settle_in_places)
WIDTH_KERNELS(settle_in_slots, IdArguments, KEY_THREADS, 8, settle_in_slots)

// This and the next give each code the number of its row for an id.
template <class Code> DEVICE void enter_in_places(const IdArguments& a) {
  const PlaceIndex<Code> index = {a.index};
  Code codes[KEY_ITEMS];
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++)
    codes[item] = __ldcs(static_cast<const Code*>(a.codes) + least<u64>(key_row(item), a.end - 1));
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++)
    if (key_row(item) < a.end) *index.id(index.home(codes[item])) = key_row(item);
}
WIDTH_KERNELS(enter_in_places, IdArguments, KEY_THREADS, 8, enter_in_places)

template <class Code> DEVICE void enter_in_slots(const IdArguments& a) {
  const SlotIndex<Code> index = {a.index};
  if (thread_in_grid() >= a.end) return;
  const Code code = static_cast<const Code*>(a.codes)[thread_in_grid()];
  *index.id(slot_of(index, code)) = thread_in_grid();
}
WIDTH_KERNELS(enter_in_slots, IdArguments, KEY_THREADS, 8, enter_in_slots)

template <class Code> DEVICE void find_in_places(const IdArguments& a) {
  const PlaceIndex<Code> index = {a.index};
  Code codes[KEY_ITEMS];
  u32 ids[KEY_ITEMS];
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++)
    codes[item] = __ldcs(static_cast<const Code*>(a.codes) + least<u64>(key_row(item), a.end - 1));
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++) {
    const u64 at = index.home(codes[item]);
    ids[item] = at < a.index.len ? index.load(at) : NO_ID;
  }
  UNROLL
  for (u32 item = 0; item < KEY_ITEMS; item++)
    if (key_row(item) < a.end) __stcs(a.ids + key_row(item), ids[item]);
}
WIDTH_KERNELS(find_in_places, IdArguments, KEY_THREADS, 8, find_in_places)
