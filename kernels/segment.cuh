// Writing a large batch: one block takes one segment into shared memory, applies that segment's rows, and writes it
// back. The rows are read once (twice, the second time from L2, if the table has keys), the segment is written once
// and, unless the table is blank, read once.
//
// The rows' keys must differ. If asked to, the block checks that, and leaves a segment with twins as it was.
#pragma once
#include "locate.cuh"
#include "partition.cuh"

// What the kernels of one write report; all zero at first.
struct WriteStatus {
  u32 added, stop, twins, overflow, homeless, next_task;
};

struct SegmentArguments {
  Table table;
  Batch batch;  // if `bins` has no rows, every block picks its own from here
  Bins bins;    // one for each segment; may lie in a blank table's own segments
  PairList excess, homeless;  // new rows for which the spill list has no room; pairs that eviction found no slot for
  WriteStatus* status;
  Rule rule;
  u32 check_twins, commit;  // without `commit` the block only checks and counts
};

template <class K, class V> struct SegmentMemory {
  // In a segment with as many keys as slots, about 200 * sqrt(slots in a bucket) find their home bucket full.
  static constexpr u32 SPILL = Row<K, V>::BYTES > 8 ? 8192 / Row<K, V>::BYTES : 1024;
  static constexpr u32 NO_ROW = 0xffff;

  Bucket<K, V> buckets[MAX_SEGMENT_BUCKETS];
  Row<K, V> spill[SPILL];              // new rows whose home bucket is full
  u32 fill[MAX_SEGMENT_BUCKETS];       // a bucket's first free slot, or more
  u32 visitor[MAX_SEGMENT_BUCKETS];    // first the bucket's latest spilled row, then its latest round of eviction
  u16 earlier[SPILL];                  // the spilled row before this one with the same home
  u32 found[MAX_SEGMENT_BUCKETS / 2];  // 16 bits a bucket: the slots whose key the batch has
  u32 marks[MAX_SEGMENT_BUCKETS / 32];
  u32 spilled, added, own_rows;        // `own_rows` have the key of all ones
  V own_value;
};

template <class K, class V, bool BLANK> struct SegmentWriter {
  using Memory = SegmentMemory<K, V>;
  static constexpr u32 SLOTS = Bucket<K, V>::SLOTS;
  // A thread's rows in flight, and the rows of one round of the block.
  static constexpr u32 ITEMS = (SLOTS * MAX_SEGMENT_BUCKETS) / WRITE_THREADS / (BLANK ? 1 : 2), ROUND = ITEMS * WRITE_THREADS;

  const SegmentArguments& a;
  Memory& m;
  const u32 segment;
  const u32 rows = a.bins.rows ? a.bins.end(segment) : a.batch.rows;
  const u32 buckets = 1u << a.table.segment_bits;
  bool twins = false, gave_up = false;
  u32 added = 0;

  DEVICE uint4* stored_parts() const { return a.table.main.at<K, V>(segment * buckets)->parts; }
  DEVICE u32* stored_marks() const { return a.table.main.marks + segment * (buckets / 32); }
  DEVICE Hash hash(K key) const { return hash_of(key, a.table.seed); }
  DEVICE u32 local(u32 bucket) const { return bucket & (buckets - 1); }

  DEVICE void load_round(u32 first, Pair<K, V> (&pairs)[ITEMS]) const {
    const Row<K, V>* binned = a.bins.at<K, V>(segment);
    auto load_all = [&](auto load) {
      UNROLL for (u32 item = 0; item < ITEMS; item++)
        if (u32 row = first + item * WRITE_THREADS + threadIdx.x; row < rows) pairs[item] = load(row);
    };
    if (a.bins.rows) load_all([&](u32 row) { return binned[row].load(); });
    else load_all([&](u32 row) { return a.batch.pair<K, V>(row); });
  }

  // Calls `action(item, home bucket)` for this thread's rows of the round that belong to the segment.
  template <class Action> DEVICE void each_row(u32 first, Pair<K, V> (&pairs)[ITEMS], Action action) const {
    UNROLL for (u32 item = 0; item < ITEMS; item++) {
      if (first + item * WRITE_THREADS + threadIdx.x >= rows) break;
      if (u32 home = a.table.home_bucket(hash(pairs[item].key)) - segment * buckets; home < buckets) action(item, home);
    }
  }

  DEVICE void set_up() {
    for (u32 part = threadIdx.x; part < buckets * 4; part += WRITE_THREADS)
      m.buckets[part / 4].parts[part % 4] = BLANK ? uint4{~0u, ~0u, ~0u, ~0u} : __ldcs(stored_parts() + part);
    for (u32 bucket = threadIdx.x; bucket < buckets; bucket += WRITE_THREADS) {
      m.fill[bucket] = 0;
      m.visitor[bucket] = Memory::NO_ROW;
      if (!BLANK && bucket < buckets / 2) m.found[bucket] = 0;
    }
    if (threadIdx.x < buckets / 32) m.marks[threadIdx.x] = BLANK ? 0 : stored_marks()[threadIdx.x];
    if (threadIdx.x == 0) m.spilled = m.added = m.own_rows = 0;
  }

  // Moves each bucket's pairs over the holes that erasing left, so that a counter can deal out the free slots.
  DEVICE void close_holes() {
    for (u32 at = threadIdx.x; at < buckets; at += WRITE_THREADS) {
      Bucket<K, V>& bucket = m.buckets[at];
      auto held = bucket.keys();
      u32 fill = 0;
      UNROLL for (u32 slot = 0; slot < SLOTS; slot++) {
        if (held.keys[slot] == EMPTY<K>) continue;
        if (fill != slot) {
          bucket.set(fill, bucket.get(slot));
          bucket.key(slot) = EMPTY<K>;
        }
        fill++;
      }
      m.fill[at] = fill;
    }
  }

  // Updates the pair's key if the table has it, and says whether it has.
  DEVICE bool update(Pair<K, V> pair, u32 at) {
    for (u32 choice = 0; choice < a.table.choices; choice++) {
      Bucket<K, V>& bucket = m.buckets[at];
      if (int slot = bucket.keys().slot_of(pair.key); slot >= 0) {
        u32 bit = 1u << (at % 2 * 16 + slot);
        if (a.check_twins && atomicOr(m.found + at / 2, bit) & bit) twins = true;
        else if constexpr (WIDTH<V>) bucket.value(slot) = combine(a.rule, bucket.value(slot), pair.value);
        return true;
      }
      if (!is_marked(m.marks, at)) return false;
      at = a.table.next_bucket(at, hash(pair.key));
    }
    Location<K, V> stashed = locate_in_stash<K, V>(a.table, pair.key, hash(pair.key));
    if (!stashed.bucket) return false;
    if (a.check_twins) gave_up = true;  // nothing here could tell whether this key comes twice
    else if (a.commit) stashed.bucket->set_value(stashed.slot, combine(a.rule, stashed.bucket->get(stashed.slot).value, pair.value));
    return true;
  }

  // Returns a bit for each of this thread's rows whose key is not in the buckets or the stash.
  DEVICE u64 update_existing() {
    u64 missing = 0;
    for (u32 first = 0; first < rows; first += ROUND) {
      Pair<K, V> pairs[ITEMS];
      load_round(first, pairs);
      each_row(first, pairs, [&](u32 item, u32 home) {
        if (pairs[item].key == EMPTY<K> || !update(pairs[item], home)) missing |= 1ull << (first / WRITE_THREADS + item);
      });
    }
    return missing;
  }

  DEVICE void place(Pair<K, V> pair, u32 home) {
    u32 slot = pair.key == EMPTY<K> ? SLOTS : atomicAdd(m.fill + home, 1u);
    if (slot < SLOTS) {
      m.buckets[home].set(slot, pair);
      added++;
    } else if (pair.key == EMPTY<K>) {
      if (atomicAdd(&m.own_rows, 1u) == 0) m.own_value = pair.value;
      else twins = true;
    } else if (u32 at = atomicAdd(&m.spilled, 1u); at < Memory::SPILL) {
      m.spill[at] = Row<K, V>::of(pair);
      added++;
    } else if (!a.excess.push(pair)) {
      gave_up = true;
    } else if (!BLANK) {
      added++;  // here the excess is homeless; a build's is written, and counted, afterwards
    }
  }

  // Twins have one home, and nothing has moved yet: both are in that bucket, or one is, or both are spilled.
  DEVICE void find_twins(u32 spilled) {
    for (u32 at = threadIdx.x; at < buckets; at += WRITE_THREADS) {
      auto held = m.buckets[at].keys();
      UNROLL for (u32 slot = 1; slot < SLOTS; slot++) {
        bool repeated = false;
        UNROLL for (u32 before = 0; before < slot; before++) repeated |= held.keys[before] == held.keys[slot];
        twins |= repeated && held.keys[slot] != EMPTY<K>;
      }
    }
    for (u32 row = threadIdx.x; row < spilled; row += WRITE_THREADS) {
      K key = m.spill[row].pair().key;
      u32 home = local(a.table.home_bucket(hash(key)));
      twins |= m.buckets[home].keys().slot_of(key) >= 0;
      m.earlier[row] = atomicExch(m.visitor + home, row);
    }
    __syncthreads();
    for (u32 row = threadIdx.x; row < spilled; row += WRITE_THREADS) {
      K key = m.spill[row].pair().key;
      for (u32 other = m.earlier[row]; other != Memory::NO_ROW && !twins; other = m.earlier[other])
        twins = m.spill[other].pair().key == key;
    }
  }

  // Cuckoo eviction in rounds. In each, the first thread to reach a bucket has it alone, so a pair of any width moves
  // with plain loads and stores.
  DEVICE void evict(u32 spilled) {
    Pair<K, V> pair;
    u32 at = 0, steps = 0, next_row = threadIdx.x;
    bool holding = false;
    for (u32 round = Memory::NO_ROW + 1;; round++) {
      if (!holding && next_row < spilled) {
        pair = m.spill[next_row].pair();
        next_row += WRITE_THREADS;
        u32 home = local(a.table.home_bucket(hash(pair.key)));
        set_mark(m.marks, home);
        at = a.table.next_bucket(home, hash(pair.key));
        steps = 0;
        holding = true;
      }
      if (holding && atomicExch(m.visitor + at, round) != round) {
        Bucket<K, V>& bucket = m.buckets[at];
        if (u32 slot = m.fill[at]; slot < SLOTS) {
          bucket.set(slot, pair);
          m.fill[at] = slot + 1;
          holding = false;
        } else if (steps++ == a.table.eviction_steps) {
          if (!a.homeless.push(pair)) a.status->stop = 1;  // only a blank table's list can fill
          holding = false;
        } else {
          slot = victim_slot<SLOTS>(hash(pair.key), steps);
          Pair<K, V> victim = bucket.get(slot);
          bucket.set(slot, pair);
          pair = victim;
          Candidate next = a.table.move_on(at, hash(pair.key));
          if (next.choice) set_mark(m.marks, at);
          at = local(next.bucket);
        }
      }
      if (!__syncthreads_or(holding || next_row < spilled)) return;
    }
  }

  // One thread of the block whose segment the key of all ones hashes to. Returns whether that key is new.
  DEVICE bool write_own_bucket() {
    Bucket<K, V>& own = *a.table.main.at<K, V>(a.table.main.buckets);
    if (BLANK)
      for (uint4& part : own.parts) part = {~0u, ~0u, ~0u, ~0u};
    if (!m.own_rows) return false;
    bool is_new = own.key(0) == EMPTY<K>;
    if (a.commit) own.set(0, {0, is_new ? m.own_value : combine(a.rule, own.get(0).value, m.own_value)});
    return is_new;
  }

  // Returns false if the write has been stopped.
  DEVICE bool place_rows() {
    Pair<K, V> pairs[ITEMS];
    bool stopped = __ldca(&a.status->stop);
    if (BLANK && !stopped) load_round(0, pairs);
    if (!stopped) set_up();
    if (__syncthreads_or(stopped)) return false;
    u64 missing = ~0ull;
    if constexpr (!BLANK) {
      close_holes();
      __syncthreads();
      missing = update_existing();
      __syncthreads();
    }
    for (u32 first = 0; first < rows && missing; first += ROUND) {
      if (!BLANK || first) load_round(first, pairs);
      each_row(first, pairs, [&](u32 item, u32 home) {
        if (BLANK || missing >> (first / WRITE_THREADS + item) & 1) place(pairs[item], home);
      });
    }
    return true;
  }

  DEVICE void run() {
    if ((!BLANK && !rows) || !place_rows()) return;
    added = warp_running_sum(added);
    if (lane_index() == WARP - 1) atomicAdd(&m.added, added);
    __syncthreads();

    u32 spilled = least(m.spilled, Memory::SPILL);
    if (a.check_twins) find_twins(spilled);
    if (twins) a.status->twins = 1;
    if (twins || gave_up) a.status->stop = 1;
    if (__syncthreads_or(twins || gave_up)) return;

    if (threadIdx.x == WRITE_THREADS - 1) {
      bool has_own_bucket = a.table.home_bucket(hash(EMPTY<K>)) >> a.table.segment_bits == segment;
      if (u32 count = m.added + (has_own_bucket && write_own_bucket())) atomicAdd(&a.status->added, count);
    }
    if (!a.commit) return;
    if (spilled) evict(spilled);
    for (u32 part = threadIdx.x; part < buckets * 4; part += WRITE_THREADS) __stcs(stored_parts() + part, m.buckets[part / 4].parts[part % 4]);
    if (threadIdx.x < buckets / 32) stored_marks()[threadIdx.x] = m.marks[threadIdx.x];
  }
};

template <class K, class V> DEVICE void build_segments(const SegmentArguments& a) {
  __shared__ SegmentMemory<K, V> memory;
  SegmentWriter<K, V, true>{a, memory, blockIdx.x}.run();
}
SHAPE_KERNELS(build_segments, SegmentArguments, WRITE_THREADS, WRITE_BLOCKS, build_segments)

template <class K, class V> DEVICE void update_segments(const SegmentArguments& a) {
  __shared__ SegmentMemory<K, V> memory;
  SegmentWriter<K, V, false>{a, memory, blockIdx.x}.run();
}
SHAPE_KERNELS(update_segments, SegmentArguments, WRITE_THREADS, WRITE_BLOCKS, update_segments)

struct SplitAndBuildArguments {
  SplitArguments split;
  SegmentArguments build;
  u32* tiles_done;  // for each group
  u32 lag;          // by how many groups the building follows the splitting
};

// A build's last two passes in one, so that a group's rows are still in L2 when its segments are built over them.
// Blocks take tasks in order: the tiles of one group, then the segments of an earlier one. A segment waits only for
// tasks that running blocks already have, so it cannot wait for ever.
template <class K, class V> DEVICE void split_and_build(const SplitAndBuildArguments& a) {
  constexpr u32 ROWS = SplitMemory<K, V>::ROWS;
  __shared__ union {
    SplitMemory<K, V> split;
    SegmentMemory<K, V> segment;
  } memory;
  const u32 tiles = (a.split.in.room + ROWS - 1) / ROWS, tasks = tiles + a.split.fanout;
#ifdef NO_TICKET
  u32 task = blockIdx.x;
#else
  u32 task = block_broadcast(threadIdx.x == 0 ? atomicAdd(&a.build.status->next_task, 1u) : 0);
#endif
  u32 group = task / tasks, part = task % tasks;
  if (part < tiles) {
    if (group >= a.split.in.count) return;
    split_tile(a.split, tile_from<ROWS>(group, part * ROWS, a.split.in.end(group)), memory.split);
    __syncthreads();
    if (threadIdx.x == 0) {
      __threadfence();
      atomicAdd(a.tiles_done + group, 1u);
    }
  } else if (u32 segment = (group - a.lag) * a.split.fanout + part - tiles; group >= a.lag && segment < a.build.bins.count) {
    if (threadIdx.x == 0) {
      while (load_fresh(a.tiles_done + group - a.lag) < tiles) __nanosleep(100);
      __threadfence();
    }
    __syncthreads();
    SegmentWriter<K, V, true>{a.build, memory.segment, segment}.run();
  }
}
SHAPE_KERNELS(split_and_build, SplitAndBuildArguments, WRITE_THREADS, WRITE_BLOCKS, split_and_build)
