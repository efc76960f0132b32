//! `BulkMap` for the CUDA benchmark, whose `tables/bulk_map.cpp` declares these functions.
//!
//! A function that fails prints why, and returns null or false.

use jcuhash::{BulkMap, Column, Container, DataType, Device, Dynamic, Merge, Mutable, Options, Result};

type Map = BulkMap<Dynamic, Dynamic>;
type Words = Column<Dynamic>;

fn word_type(wide: bool) -> DataType {
    if wide { DataType::Long } else { DataType::Int }
}

fn reported<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| eprintln!("jcuhash: {error}")).ok()
}

/// An empty map on the first GPU, whose keys and values have 64 bits if `wide`, else 32.
#[unsafe(no_mangle)]
pub extern "C" fn bench_map_new(wide: bool, keys: u64, slots_per_key: f64) -> Option<Box<Map>> {
    let create = || {
        let options = Options::default().expected_size(keys).space_usage(slots_per_key)?;
        Map::with_types(&Device::cuda(0)?, word_type(wide), word_type(wide), options)
    };
    reported(create()).map(Box::new)
}

/// Drops the map.
#[unsafe(no_mangle)]
pub extern "C" fn bench_map_free(_map: Box<Map>) {}

/// [`Column::wrap`] on the map's device.
///
/// # Safety
/// The memory holds `len` words of that width, and outlives all work on it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bench_column_wrap(map: &Map, wide: bool, address: u64, len: u64) -> Option<Box<Words>> {
    // SAFETY: the caller's promise.
    reported(unsafe { Words::wrap_as(map.device(), word_type(wide), address, len) }).map(Box::new)
}

/// Drops the column, and leaves its memory to the caller.
#[unsafe(no_mangle)]
pub extern "C" fn bench_column_free(_column: Box<Words>) {}

/// [`Mutable::clear`].
#[unsafe(no_mangle)]
pub extern "C" fn bench_map_clear(map: &mut Map) -> bool {
    reported(map.clear()).is_some()
}

/// [`BulkMap::put`].
#[unsafe(no_mangle)]
pub extern "C" fn bench_map_put(map: &mut Map, keys: &Words, values: &Words) -> bool {
    reported(map.put(keys, values)).is_some()
}

/// [`BulkMap::merge`] by sum.
#[unsafe(no_mangle)]
pub extern "C" fn bench_map_merge(map: &mut Map, keys: &Words, values: &Words) -> bool {
    reported(map.merge(keys, values, Merge::Sum)).is_some()
}

/// [`BulkMap::remove`].
#[unsafe(no_mangle)]
pub extern "C" fn bench_map_remove(map: &mut Map, keys: &Words) -> bool {
    reported(map.remove(keys)).is_some()
}

/// [`BulkMap::get`], and waits.
#[unsafe(no_mangle)]
pub extern "C" fn bench_map_get(map: &Map, keys: &Words, missing: u64, values: &mut Words) -> bool {
    reported(map.get(keys, Dynamic(missing), values).and_then(|()| map.device().synchronize())).is_some()
}

/// [`Container::len`].
#[unsafe(no_mangle)]
pub extern "C" fn bench_map_len(map: &Map) -> u64 {
    map.len()
}

/// [`Container::bytes`].
#[unsafe(no_mangle)]
pub extern "C" fn bench_map_bytes(map: &Map) -> u64 {
    map.bytes()
}
