// Writing a large batch: one block takes one segment into shared memory, applies that segment's rows, and writes it
// back. The rows are read once (twice, the second time from L2, if the table has keys), the segment is written once
// and, unless the table is uninitialized, read once.
//
// The rows' keys must differ. If asked to, the block checks that, and leaves a segment with duplicates as it was.
#pragma once
#include "../../primitives/report.cuh"
#include "../locate.cuh"
#include "partition.cuh"

EXPORTED struct SegmentArguments {
  Table table;
  BucketArray out;            // where the segments are stored: `table.main`, or new memory that then takes them all
  Batch batch;                // used if `bins.rows` is null: each block picks out its segment's rows
  Bins bins;                  // one for each segment; may lie in an uninitialized table's own segments
  PairList excess, unplaced;  // new rows that overflow the spill list; pairs that eviction found no slot for
  Report report;
  Rule rule;
  u32 check_duplicates, commit;  // without `commit` the block only checks and counts
};

template <class K, class V> struct SegmentMemory {
  // In a 100% full segment, about 200 * sqrt(slots per bucket) keys find their home bucket full.
  static constexpr u32 SPILL = Row<K, V>::BYTES > 8 ? 8192 / Row<K, V>::BYTES : 1024;
  static constexpr u32 NO_ROW = 0xffff;

  SharedBuckets<K, V, MAX_SEGMENT_BUCKETS> buckets;
  Row<K, V> spill[SPILL];              // new rows whose home bucket is full
  u32 fill[MAX_SEGMENT_BUCKETS];       // each bucket's first free slot; may exceed SLOTS
  u32 visitor[MAX_SEGMENT_BUCKETS];    // per bucket: its last spilled row; later, its last eviction round
  u16 links[SPILL];                    // the previous spilled row with the same home; later, the rows to evict for
  u32 found[MAX_SEGMENT_BUCKETS / 2];  // 16 bits per bucket: the slots whose key is in the batch
  u32 marks[MAX_SEGMENT_BUCKETS / 32];
  u32 spilled, evicting, added, sentinel_rows;  // `sentinel_rows` counts rows with the key of all ones
  V sentinel_value;
};

template <class K, class V, bool UNINITIALIZED> struct SegmentWriter {
  using Memory = SegmentMemory<K, V>;
  static constexpr u32 SLOTS = Bucket<K, V>::SLOTS;
  // A thread's rows in flight, and the rows of one round of the block.
  static constexpr u32 ITEMS = (SLOTS * MAX_SEGMENT_BUCKETS) / WRITE_THREADS / (UNINITIALIZED ? 1 : 2),
                       ROUND = ITEMS * WRITE_THREADS;

  const SegmentArguments& a;
  Memory& m;
  const u32 segment;
  const u32 rows = a.bins.rows ? a.bins.end(segment) : a.batch.rows;
  const u32 buckets = 1u << a.table.segment_bits;
  bool duplicates = false, gave_up = false;
  u32 added = 0;

  DEVICE uint4* parts_in(const BucketArray& array) const { return array.at<K, V>(segment * buckets)->parts; }
  DEVICE u32* marks_in(const BucketArray& array) const { return array.marks + segment * (buckets / 32); }
  DEVICE bool in_place() const { return a.out.memory == a.table.main.memory; }
  DEVICE Hash hash(K key) const { return hash_of(key, a.table.seed); }
  DEVICE u32 local(u32 bucket) const { return bucket & (buckets - 1); }
  DEVICE u32 home(K key) const { return local(a.table.home_bucket(hash(key))); }

  // Loads this thread's rows of a round, and returns a bit for each that belongs to the segment.
  DEVICE u32 load_round(u32 first, Pair<K, V> (&pairs)[ITEMS]) const {
    u32 count = least(rows_of_thread<WRITE_THREADS>(rows - first), ITEMS), own = (1ull << count) - 1;
    if (a.bins.rows) {
      load_rows<WRITE_THREADS, true>(pairs, a.bins.at<K, V>(segment) + first + threadIdx.x, count);
    } else {
      load_rows<WRITE_THREADS>(pairs, a.batch, first + threadIdx.x, count);
      UNROLL
      for (u32 item = 0; item < ITEMS; item++)
        if (item < count && a.table.home_bucket(hash(pairs[item].key)) >> a.table.segment_bits != segment)
          own &= ~(1u << item);
    }
    return own;
  }

  // Calls `action(index)` for this thread's share of `0..count`, which is at most MOST.
  template <u32 MOST, class Action> static DEVICE void share(u32 count, Action action) {
    UNROLL
    for (u32 first = 0; first < MOST; first += WRITE_THREADS)
      if (first + threadIdx.x < count) action(first + threadIdx.x);
  }

  DEVICE void set_up() {
    const uint4* stored = computed_once(parts_in(a.table.main));
    share<MAX_SEGMENT_BUCKETS * 4>(buckets * 4, [&](u32 part) {
      if (UNINITIALIZED) m.buckets.parts[part] = {~0u, ~0u, ~0u, ~0u};
      else fetch_bucket_part<Fetch::WithNeighbour>(&m.buckets.part(part / 4, part % 4), stored + part);
    });
    share<MAX_SEGMENT_BUCKETS>(MAX_SEGMENT_BUCKETS, [&](u32 bucket) {
      m.fill[bucket] = 0;
      m.visitor[bucket] = Memory::NO_ROW;
      if (!UNINITIALIZED && bucket < MAX_SEGMENT_BUCKETS / 2) m.found[bucket] = 0;
    });
    if (threadIdx.x < buckets / 32) m.marks[threadIdx.x] = UNINITIALIZED ? 0 : marks_in(a.table.main)[threadIdx.x];
    if (threadIdx.x == 0) m.spilled = m.evicting = m.added = m.sentinel_rows = 0;
    if (!UNINITIALIZED) await_bucket_parts();
  }

  // Compacts each bucket over the holes left by erases, so that a counter can hand out the free slots.
  DEVICE void close_holes() {
    share<MAX_SEGMENT_BUCKETS>(buckets, [&](u32 at) {
      auto held = m.buckets.keys(at);
      u32 taken = 0;
      UNROLL
      for (u32 slot = 0; slot < SLOTS; slot++) taken |= u32(held.keys[slot] != EMPTY<K>) << slot;
      m.fill[at] = __popc(taken);
      while (taken & (taken + 1)) {
        u32 hole = __ffs(~taken) - 1, last = 31 - __clz(taken);
        m.buckets.set(at, hole, m.buckets.get(at, last));
        m.buckets.key(at, last) = EMPTY<K>;
        taken ^= 1u << hole | 1u << last;
      }
    });
  }

  // If the table has the pair's key, updates its value and returns true.
  DEVICE bool update(Pair<K, V> pair) {
    u32 at = home(pair.key);
    for (u32 choice = 0; choice < a.table.choices; choice++) {
      if (int slot = m.buckets.keys(at).slot_of(pair.key); slot >= 0) {
        u32 bit = 1u << (at % 2 * 16 + slot);
        if (a.check_duplicates && atomicOr(m.found + at / 2, bit) & bit) duplicates = true;
        else if constexpr (WIDTH<V>) m.buckets.value(at, slot) = combine(a.rule, m.buckets.value(at, slot), pair.value);
        return true;
      }
      if (!is_marked(m.marks, at)) return false;
      at = a.table.next_bucket(at, hash(pair.key));
    }
    Location<K, V> stashed = locate_in_stash<K, V>(a.table, pair.key, hash(pair.key));
    if (!stashed.bucket) return false;
    if (a.check_duplicates) gave_up = true;  // duplicates of a stashed key cannot be detected here
    else if (a.commit)
      stashed.bucket->set_value(stashed.slot, combine(a.rule, stashed.bucket->get(stashed.slot).value, pair.value));
    return true;
  }

  // Returns a bit for each of this thread's rows whose key is not in the buckets or the stash.
  DEVICE u64 update_existing() {
    u64 missing = 0;
    for (u32 first = 0; first < rows; first += ROUND) {
      Pair<K, V> pairs[ITEMS];
      u32 own = load_round(first, pairs);
      UNROLL
      for (u32 item = 0; item < ITEMS; item++)
        if (own >> item & 1 && pairs[item].key != EMPTY<K> && update(pairs[item])) own &= ~(1u << item);
      missing |= u64(own) << first / WRITE_THREADS;
    }
    return missing;
  }

  // Puts the rows with a bit in `chosen` into their home buckets, or else on the spill list.
  DEVICE void place(Pair<K, V> (&pairs)[ITEMS], u32 chosen) {
    added += __popc(chosen);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
      if (!(chosen >> item & 1) || pairs[item].key == EMPTY<K>) continue;
      u32 at = home(pairs[item].key), slot = atomicAdd(m.fill + at, 1u);
      if (slot < SLOTS) {
        m.buckets.set(at, slot, pairs[item]);
        chosen ^= 1u << item;
      }
    }
    u32 at = chosen ? atomicAdd(&m.spilled, u32(__popc(chosen))) : 0;
    if (at + __popc(chosen) > Memory::SPILL) return spill_or_pass_on(pairs, chosen, at);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
      if (chosen >> item & 1) m.spill[at++] = Row<K, V>::of(pairs[item]);
  }

  // The slow path of `place`, for when the spill list fills up. Rows that do not fit go to `excess`.
  DEVICE void spill_or_pass_on(Pair<K, V> (&pairs)[ITEMS], u32 chosen, u32 at) {
    for (; chosen; chosen &= chosen - 1, at++) {
      Pair<K, V> pair = {};
      UNROLL
      for (u32 item = 0; item < ITEMS; item++)
        if (item + 1 == __ffs(chosen)) pair = pairs[item];
      if (at < Memory::SPILL) m.spill[at] = Row<K, V>::of(pair);
      else if (pair.key == EMPTY<K>) take_sentinel_row(pair.value);
      else if (!a.excess.push(pair)) gave_up = true;
      else if (UNINITIALIZED) added--;  // a build's excess is written, and counted, afterwards
    }
  }

  DEVICE void take_sentinel_row(V value) {
    if (atomicAdd(&m.sentinel_rows, 1u) == 0) m.sentinel_value = value;
    else duplicates = true;
  }

  // Duplicates share a home bucket, and nothing has moved yet. So either both are in that bucket (checked here), or one
  // is spilled (`inspect_spilled`), or both are (`try_second_buckets`).
  DEVICE void find_duplicates_in_buckets() {
    share<MAX_SEGMENT_BUCKETS>(buckets, [&](u32 at) {
      auto held = m.buckets.keys(at);
      UNROLL
      for (u32 slot = 1; slot < SLOTS; slot++) {
        bool repeated = false;
        UNROLL
        for (u32 before = 0; before < slot; before++) repeated |= held.keys[before] == held.keys[slot];
        duplicates |= repeated && held.keys[slot] != EMPTY<K>;
      }
    });
  }

  DEVICE void inspect_spilled(u32 spilled) {
    for (u32 row = threadIdx.x; row < spilled; row += WRITE_THREADS) {
      Pair<K, V> pair = m.spill[row].pair();
      if (pair.key == EMPTY<K>) {
        take_sentinel_row(pair.value);
      } else if (a.check_duplicates) {
        duplicates |= m.buckets.keys(home(pair.key)).slot_of(pair.key) >= 0;
        m.links[row] = atomicExch(m.visitor + home(pair.key), row);
      }
    }
  }

  // Checks the spilled rows for duplicates, and tries each in its second bucket, where most fit. Returns a bit for each
  // of this thread's rows that did not fit.
  DEVICE u32 try_second_buckets(u32 spilled) {
    u32 evicting = 0;
    for (u32 row = threadIdx.x; row < spilled; row += WRITE_THREADS) {
      Pair<K, V> pair = m.spill[row].pair();
      if (pair.key == EMPTY<K>) continue;
      if (a.check_duplicates)
        for (u32 other = m.links[row]; other != Memory::NO_ROW && !duplicates; other = m.links[other])
          duplicates = m.spill[other].pair().key == pair.key;
      set_mark(m.marks, home(pair.key));
      u32 at = a.table.next_bucket(home(pair.key), hash(pair.key)), slot = atomicAdd(m.fill + at, 1u);
      if (slot < SLOTS) m.buckets.set(at, slot, pair);
      else evicting |= 1u << row / WRITE_THREADS;
    }
    return evicting;
  }

  // Cuckoo eviction in rounds, using only as many warps as the rows need. In each round the first thread to reach a
  // bucket owns it, so pairs of any width can move with plain loads and stores.
  DEVICE void evict(u32 evicting) {
    const u32 threads = least((evicting + WARP - 1) / WARP * WARP, WRITE_THREADS);
    if (threadIdx.x >= threads) return;
    Pair<K, V> pair;
    u32 at = 0, steps = 0, next_row = threadIdx.x;
    bool holding = false;
    for (u32 round = Memory::NO_ROW + 1;; round++) {
      if (!holding && next_row < evicting) {
        pair = m.spill[m.links[next_row]].pair();
        next_row += WRITE_THREADS;
        at = a.table.next_bucket(home(pair.key), hash(pair.key));
        steps = 0;
        holding = true;
      }
      if (holding && atomicExch(m.visitor + at, round) != round) {
        if (u32 slot = m.fill[at]; slot < SLOTS) {
          m.buckets.set(at, slot, pair);
          m.fill[at] = slot + 1;
          holding = false;
        } else if (steps++ == a.table.eviction_steps) {
          if (!a.unplaced.push(pair)) a.report.status->stop = 1;  // only an uninitialized table's list can fill
          holding = false;
        } else {
          slot = victim_slot<SLOTS>(pair.key, steps);
          Pair<K, V> victim = m.buckets.get(at, slot);
          m.buckets.set(at, slot, pair);
          pair = victim;
          Candidate next = a.table.move_on(at, hash(pair.key));
          if (next.choice) set_mark(m.marks, at);
          at = local(next.bucket);
        }
      }
      if (!sync_first_threads_or(threads, holding || next_row < evicting)) return;
    }
  }

  // Run by one thread of the block whose segment the key of all ones hashes to. Returns whether that key is new.
  DEVICE bool write_sentinel_bucket() {
    Bucket<K, V>& own = *a.out.at<K, V>(a.out.buckets);
    if (UNINITIALIZED) {
      for (uint4& part : own.parts) part = {~0u, ~0u, ~0u, ~0u};
    } else if (!in_place()) {
      own = *a.table.main.at<K, V>(a.out.buckets);
    }
    if (!m.sentinel_rows) return false;
    bool is_new = own.key(0) == EMPTY<K>;
    if (a.commit) own.set(0, {0, is_new ? m.sentinel_value : combine(a.rule, own.get(0).value, m.sentinel_value)});
    return is_new;
  }

  DEVICE void place_rows() {
    Pair<K, V> pairs[ITEMS];
    u32 chosen = UNINITIALIZED ? load_round(0, pairs) : 0;
    set_up();
    __syncthreads();
    if constexpr (UNINITIALIZED) {
      for (u32 first = ROUND;; first += ROUND) {
        place(pairs, chosen);
        if (first >= rows) break;
        chosen = load_round(first, pairs);
      }
    } else {
      close_holes();
      __syncthreads();
      u64 missing = update_existing();
      __syncthreads();
      for (u32 first = 0; missing; first += ROUND, missing >>= ITEMS)
        place(pairs, load_round(first, pairs) & u32(missing));
    }
  }

  DEVICE void run() {
    if ((!UNINITIALIZED && !rows && in_place()) || __syncthreads_or(__ldca(&a.report.status->stop))) return;
    place_rows();
    added = warp_sum(added);
    if (lane_index() == 0) atomicAdd(&m.added, added);
    __syncthreads();

    const u32 spilled = least(m.spilled, Memory::SPILL);
    if (a.check_duplicates) find_duplicates_in_buckets();
    inspect_spilled(spilled);
    __syncthreads();
    u32 evicting = try_second_buckets(spilled);
    if (duplicates || gave_up) a.report.status->stop = 1;
    if (__syncthreads_or(duplicates || gave_up)) return;

    if (threadIdx.x == WRITE_THREADS - 1) {
      bool has_sentinel_bucket = a.table.home_bucket(hash(EMPTY<K>)) >> a.table.segment_bits == segment;
      if (u32 count = m.added - m.sentinel_rows + (has_sentinel_bucket && write_sentinel_bucket()))
        atomicAdd(&a.report.status->keys, count);
    }
    if (!a.commit) return;
    for (; evicting; evicting &= evicting - 1)
      m.links[atomicAdd(&m.evicting, 1u)] = (__ffs(evicting) - 1) * WRITE_THREADS + threadIdx.x;
    __syncthreads();
    evict(m.evicting);
    __syncthreads();
    uint4* stored = computed_once(parts_in(a.out));
    share<MAX_SEGMENT_BUCKETS * 4>(buckets * 4,
                                   [&](u32 part) { __stcs(stored + part, m.buckets.part(part / 4, part % 4)); });
    if (threadIdx.x < buckets / 32) marks_in(a.out)[threadIdx.x] = m.marks[threadIdx.x];
  }
};

template <class K, class V> DEVICE void build_segments(const SegmentArguments& a) {
  __shared__ SegmentMemory<K, V> memory;
  SegmentWriter<K, V, true>{a, memory, blockIdx.x}.run();
  a.report.finish();
}
SHAPE_KERNELS(build_segments, SegmentArguments, WRITE_THREADS, WRITE_BLOCKS, build_segments)

template <class K, class V> DEVICE void update_segments(const SegmentArguments& a) {
  __shared__ SegmentMemory<K, V> memory;
  SegmentWriter<K, V, false>{a, memory, blockIdx.x}.run();
  a.report.finish();
}
SHAPE_KERNELS(update_segments, SegmentArguments, WRITE_THREADS, WRITE_BLOCKS, update_segments)
