// The types of keys and values, and declaring a kernel once for each.
#pragma once
#include "block.cuh"

// The value type of a set, which stores no values.
struct None {};
template <class T> constexpr u32 WIDTH = sizeof(T);
template <> constexpr u32 WIDTH<None> = 0;

// The key of all ones marks an empty slot.
template <class K> constexpr K EMPTY = ~K(0);

template <class To, class From> DEVICE To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// Declares a kernel for each key and value width. The name ends in the two widths in bytes, as in `claim_4_8`.
#define WIDE_MAP_KERNELS(name, Arguments, threads, blocks, function) \
  KERNEL(name##_4_8, Arguments, threads, blocks, function<u32, u64>) \
  KERNEL(name##_8_4, Arguments, threads, blocks, function<u64, u32>) \
  KERNEL(name##_8_8, Arguments, threads, blocks, function<u64, u64>)
#define SHAPE_KERNELS(name, Arguments, threads, blocks, function)     \
  KERNEL(name##_4_4, Arguments, threads, blocks, function<u32, u32>)  \
  WIDE_MAP_KERNELS(name, Arguments, threads, blocks, function)        \
  KERNEL(name##_4_0, Arguments, threads, blocks, function<u32, None>) \
  KERNEL(name##_8_0, Arguments, threads, blocks, function<u64, None>)
#define WIDTH_KERNELS(name, Arguments, threads, blocks, function) \
  KERNEL(name##_4, Arguments, threads, blocks, function<u32>)     \
  KERNEL(name##_8, Arguments, threads, blocks, function<u64>)
