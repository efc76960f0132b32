// Finds a maximal independent set, one launch per round. An open (undecided) vertex joins unless a neighbour is in the
// set, or is open and earlier in the order. It then marks its neighbours OUT. No thread waits for another, and the
// earliest open vertex always joins.
//
// A round reads the status of each vertex in the tiles that have an open one, and for each open vertex the statuses of
// its neighbours, up to the first that holds it back.
#pragma once
#include "status.cuh"

// Each warp handles `WARP * TILE_ITEMS` consecutive vertices. One block's vertices are a tile.
EXPORTED constexpr u32 TILE_THREADS = 256, TILE_ITEMS = 8;
// Neighbours that a thread loads at a time. More would hide more latency, but the extra loads are often wasted.
constexpr u32 NEIGHBOURS_AT_ONCE = 4;
// A vertex with more than THREAD_ARCS arcs is handled by a warp, and with more than WARP_ARCS by the whole block.
constexpr u32 THREAD_ARCS = 32, WARP_ARCS = 2048;

EXPORTED struct DecideArguments {
  const u64* ids;
  const u32 *offsets, *neighbours;
  Statuses statuses;
  u8* settled;     // for each tile, whether it is known to have no open vertex
  u32* last_open;  // the last round in which a vertex was held back
  u32 vertices, round;
};

DEVICE u32 first_of_tile() { return blockIdx.x * TILE_THREADS * TILE_ITEMS; }

template <class Encoding> DEVICE void open_vertices(const DecideArguments& a) {
  u32 degrees[TILE_ITEMS];
  UNROLL
  for (u32 item = 0; item < TILE_ITEMS; item++) {
    u32 vertex = least(first_of_tile() + item * TILE_THREADS + threadIdx.x, a.vertices - 1);
    degrees[item] = __ldg(a.offsets + vertex + 1) - __ldg(a.offsets + vertex);
  }
  UNROLL
  for (u32 item = 0; item < TILE_ITEMS; item++)
    if (u32 vertex = first_of_tile() + item * TILE_THREADS + threadIdx.x; vertex < a.vertices)
      a.statuses.set(vertex, degrees[item] ? Encoding::open(least(degrees[item], LAST_LEVEL)) : Encoding::IN);
  if (threadIdx.x == 0) a.settled[blockIdx.x] = false;
  if (thread_in_grid() == 0) *a.last_open = 0;
}
KERNEL(open_plain, DecideArguments, TILE_THREADS, 8, open_vertices<Plain>)
KERNEL(open_few_flips, DecideArguments, TILE_THREADS, 8, open_vertices<FewFlips>)

// A vertex that was open when its status was last read.
template <class Encoding> struct Candidate {
  const DecideArguments& a;
  const u32 vertex;
  const u32 first = __ldg(a.offsets + vertex), degree = __ldg(a.offsets + vertex + 1) - first;
  const u32 status = Encoding::open(least(degree, LAST_LEVEL));

  DEVICE u32 neighbour(u32 arc) const { return __ldg(a.neighbours + first + arc); }

  DEVICE bool outranks(u32 its_status) const {
    return its_status == Encoding::IN ||
           (Encoding::is_open(its_status) && Encoding::has_lower_level(its_status, status));
  }

  DEVICE bool wins_tie(u32 other) const {
    if (degree >= LAST_LEVEL)
      if (u32 its = __ldg(a.offsets + other + 1) - __ldg(a.offsets + other); its != degree) return its < degree;
    return tie_breaker(__ldg(a.ids + other)) < tie_breaker(__ldg(a.ids + vertex));
  }

  // Whether any of the arcs `arc`, `arc + STEP`, ... (`COUNT` in all) keeps the vertex from joining. Sets a bit in
  // `open` for each arc that leads to an open vertex.
  template <u32 COUNT, u32 STEP> DEVICE bool held_back(u32 arc, u32& open) const {
    u32 others[COUNT], statuses[COUNT];
    UNROLL
    for (u32 item = 0; item < COUNT; item++) others[item] = neighbour(least(arc + item * STEP, degree - 1));
    UNROLL
    for (u32 item = 0; item < COUNT; item++)
      statuses[item] = arc + item * STEP < degree ? a.statuses.get(others[item]) : OUT;
    bool held = false;
    open = 0;
    UNROLL
    for (u32 item = 0; item < COUNT; item++) {
      held |= outranks(statuses[item]);
      open |= u32(Encoding::is_open(statuses[item])) << item;
    }
    UNROLL
    for (u32 item = 0; item < COUNT; item++) held = held || (statuses[item] == status && wins_tie(others[item]));
    return held;
  }

  // One thread checks up to THREAD_ARCS arcs. Returns true if none blocks the vertex, which joins if those are all.
  DEVICE bool try_alone() const {
    u32 open = 0;
    for (u32 arc = 0, found; arc < least(degree, THREAD_ARCS); arc += NEIGHBOURS_AT_ONCE) {
      if (held_back<NEIGHBOURS_AT_ONCE, 1>(arc, found)) return false;
      open |= found << arc;
    }
    if (degree > THREAD_ARCS) return true;
    a.statuses.set(vertex, Encoding::IN);
    for (; open; open &= open - 1) a.statuses.set(neighbour(__ffs(open) - 1), OUT);
    return true;
  }

  // A whole warp or block checks all arcs, voting with `any`. Returns whether the vertex has joined.
  template <u32 THREADS, class Any> DEVICE bool try_together(Any any) const {
    constexpr u32 COUNT = 4;
    const u32 thread = threadIdx.x % THREADS;
    for (u32 arc = 0, open; arc < degree; arc += COUNT * THREADS)
      if (any(held_back<COUNT, THREADS>(arc + thread, open))) return false;
    if (thread == 0) a.statuses.set(vertex, Encoding::IN);
    for (u32 arc = thread; arc < degree; arc += THREADS) a.statuses.set(neighbour(arc), OUT);
    return true;
  }
};

template <class Encoding> DEVICE void decide_round(const DecideArguments& a) {
  // Both lists hold vertex positions within the tile.
  __shared__ u16 open_of_warp[TILE_THREADS / WARP][WARP * TILE_ITEMS], huge[TILE_THREADS * TILE_ITEMS];
  __shared__ u32 huge_count;
  if (threadIdx.x == 0) huge_count = 0;
  if (__syncthreads_or(a.settled[blockIdx.x])) return;

  // Listing the open vertices keeps all lanes busy, however few there are.
  u16* open = open_of_warp[warp_index()];
  const u32 own = warp_index() * WARP * TILE_ITEMS + lane_index();
  u32 statuses[TILE_ITEMS], listed = 0;
  UNROLL
  for (u32 item = 0; item < TILE_ITEMS; item++) {
    u32 vertex = first_of_tile() + own + item * WARP;
    statuses[item] = vertex < a.vertices ? a.statuses.get(vertex) : OUT;
  }
  UNROLL
  for (u32 item = 0; item < TILE_ITEMS; item++) {
    u32 lanes = __ballot_sync(ALL_LANES, Encoding::is_open(statuses[item]));
    if (Encoding::is_open(statuses[item])) open[listed + __popc(lanes & lanes_below())] = own + item * WARP;
    listed += __popc(lanes);
  }
  __syncwarp();

  bool held = false;
  for (u32 turn = 0; turn < listed; turn += WARP) {
    const u32 place = open[least(turn + lane_index(), listed - 1)];
    const Candidate<Encoding> candidate = {a, first_of_tile() + place};
    const bool is_open = turn + lane_index() < listed && Encoding::is_open(a.statuses.get(candidate.vertex));
    const bool passed = is_open && candidate.try_alone();
    held |= is_open && !passed;
    if (passed && candidate.degree > WARP_ARCS) huge[atomicAdd(&huge_count, 1u)] = place;
    const bool for_warp = passed && candidate.degree > THREAD_ARCS && candidate.degree <= WARP_ARCS;
    for (u32 lanes = __ballot_sync(ALL_LANES, for_warp); lanes; lanes &= lanes - 1) {
      const Candidate<Encoding> shared = {a, __shfl_sync(ALL_LANES, candidate.vertex, __ffs(lanes) - 1)};
      held |= !shared.template try_together<WARP>([](bool vote) { return __any_sync(ALL_LANES, vote); });
    }
  }
  held = __syncthreads_or(held);
  for (u32 index = 0; index < huge_count; index++) {
    const Candidate<Encoding> shared = {a, first_of_tile() + huge[index]};
    held |= !shared.template try_together<TILE_THREADS>([](bool vote) { return __syncthreads_or(vote); });
  }
  if (threadIdx.x != 0) return;
  if (held) *static_cast<volatile u32*>(a.last_open) = a.round;
  else a.settled[blockIdx.x] = true;
}
KERNEL(decide_plain, DecideArguments, TILE_THREADS, 8, decide_round<Plain>)
KERNEL(decide_few_flips, DecideArguments, TILE_THREADS, 8, decide_round<FewFlips>)
