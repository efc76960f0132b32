// Copies the long texts of some records to another heap, in the records' order. The records are read twice, first to
// add up each tile's words, and the words once.
#pragma once
#include "field.cuh"

EXPORTED constexpr u32 TEXT_THREADS = 256;

EXPORTED struct TextArguments {
  Field records;
  u64 rows;
  u64* tile_words;  // `measure_text` counts them, and `copy_text` takes their prefix sums
  u64* heap;
  u64 first_word;
};

DEVICE Element own_record(const TextArguments& a) {
  return thread_in_grid() < a.rows ? static_cast<const Element*>(a.records.elements)[thread_in_grid()] : Element{};
}

DEVICE void measure_text(const TextArguments& a) {
  const u64 words = block_prefix(u64(own_record(a).heap_words())).total;
  if (threadIdx.x == 0) a.tile_words[blockIdx.x] = words;
}
KERNEL(measure_text, TextArguments, TEXT_THREADS, 8, measure_text)

DEVICE void copy_text(const TextArguments& a) {
  const Element record = own_record(a);
  const u32 words = record.heap_words();
  const u64 start = a.first_word + a.tile_words[blockIdx.x] + block_prefix(u64(words)).before;
  sum_over_words({a.records.heap + (words ? record.high : 0), a.heap + start, words},
                 [](const Words& text, u32 index) { return text.other[index] = __ldg(text.own + index), 0; });
  if (words) a.records.store(thread_in_grid(), {record.low, start});
}
KERNEL(copy_text, TextArguments, TEXT_THREADS, 4, copy_text)
