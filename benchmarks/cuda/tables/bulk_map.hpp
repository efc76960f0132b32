#pragma once

#include "contender.hpp"
#include "mutable_map.hpp"

namespace bench {

/// The Rust crate's `BulkMap`, over wrapped columns. `Word` has 32 or 64 bits.
template <class Word> Contender<MutableMap<Word>> bulk_map();

}  // namespace bench
