// Builds adjacency arrays from edges: the steps before and after the sort. An arc is a u64, source above target.
#pragma once
#include "../primitives/block.cuh"

EXPORTED struct ArcsArguments {
  const u32 *from, *to;  // vertices, numbered in order of first appearance
  const u32* vertex_of;  // maps those numbers to the final vertex numbers
  u64* arcs;
  u32 edges, vertices;
};

// Each edge gives an arc each way. A self-loop's two arcs get a source past the last vertex, so they sort to the end.
DEVICE void pair_up(const ArcsArguments& a) {
  const u64 edge = thread_in_grid();
  if (edge >= a.edges) return;
  const u64 from = a.vertex_of[a.from[edge]], to = a.vertex_of[a.to[edge]], loop = u64(a.vertices) << 32;
  a.arcs[2 * edge] = from == to ? loop : from << 32 | to;
  a.arcs[2 * edge + 1] = from == to ? loop : to << 32 | from;
}
KERNEL(make_arcs, ArcsArguments, 256, 8, pair_up)

EXPORTED struct AdjacencyArguments {
  const u64* sorted;
  u32 *offsets, *neighbours;
  u32 arcs, vertices;
};

// One thread per arc and per offset. Binary search keeps the cost even when many consecutive vertices have no arcs.
DEVICE void split_up(const AdjacencyArguments& a) {
  const u64 index = thread_in_grid();
  if (index < a.arcs) a.neighbours[index] = u32(a.sorted[index]);
  if (index > a.vertices) return;
  u32 low = 0, high = a.arcs;
  while (low < high) {
    u32 middle = low + (high - low) / 2;
    if (a.sorted[middle] >> 32 < index) low = middle + 1;
    else high = middle;
  }
  a.offsets[index] = low;
}
KERNEL(make_adjacency, AdjacencyArguments, 256, 8, split_up)
