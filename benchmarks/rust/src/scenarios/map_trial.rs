//! One contender's map, `BulkMap` or a peer, and the measuring and checking of calls on it.

use std::cell::RefCell;
use std::time::Instant;

use jcuhash::{BulkMap, Column, Container, DataType, Dynamic, Merge, Mutable, Options};

use crate::Result;
use crate::Run;
use crate::native::{self, Array, Setting, Table};
use crate::results::{Measurement, OURS};
use crate::timing::{Repeat, ms_since};

/// Calls of microseconds jitter and are cheap to repeat; calls of milliseconds are neither.
const REPEAT: Repeat = Repeat { most: if cfg!(test) { 1 } else { 101 }, budget_ms: 20.0, odd: true };

/// Rows of keys and values, and the id from which both follow.
pub struct Batch {
    pub ids: Array,
    pub keys: Array,
    pub values: Array,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Put,
    Merge,
    Remove,
    Get,
}

/// An operation bound to its arrays, which waits for its work. Binding does what a user would do once.
pub type Call<'a> = Box<dyn Fn() -> Result + 'a>;

enum Map {
    Ours(Box<RefCell<BulkMap<Dynamic, Dynamic>>>),
    Peer(Table),
}

pub struct MapSize {
    pub keys: u64,
    pub bits: u32,
    pub slots_per_key: f64,
}

pub struct Trial<'a> {
    pub contender: &'static str,
    pub setting: &'a str,
    map: Map,
    /// Takes the answers, and is as long as any batch of queries.
    found: &'a Array,
    free_with_table: i64,
}

pub fn word_type(bits: u32) -> DataType {
    if bits == 64 { DataType::Long } else { DataType::Int }
}

impl<'a> Trial<'a> {
    /// An empty map of the peer's, or without one, of ours.
    pub fn new(run: &Run, size: MapSize, peer: Option<&'a Setting>, found: &'a Array) -> Result<Trial<'a>> {
        let MapSize { keys, bits, slots_per_key } = size;
        // Blocks that an earlier map left in our pool would hide this one's scratch.
        jcuhash::release_idle_memory();
        let map = match peer {
            Some(setting) => Map::Peer(setting.create(keys, slots_per_key)),
            // Only a GPU's memory can be wrapped.
            None if cfg!(test) => Map::Peer(Setting::all_of("basic")[0].create(keys, slots_per_key)),
            None => {
                let options = Options::default().expected_size(keys).space_usage(slots_per_key)?;
                let map = BulkMap::with_types(
                    &run.device()?,
                    jcuhash::KeyType::of(word_type(bits))?,
                    jcuhash::ValueType::of(word_type(bits)),
                    options,
                )?;
                Map::Ours(Box::new(RefCell::new(map)))
            }
        };
        let (contender, setting) = peer.map_or((OURS, "BulkMap"), |peer| ("cuCollections", &peer.name));
        Ok(Trial { contender, setting, map, found, free_with_table: native::settled_free_bytes() })
    }

    pub fn bind<'b>(&'b self, verb: Verb, batch: &'b Batch) -> Result<Call<'b>> {
        let (keys, values) = (&batch.keys, if verb == Verb::Get { self.found } else { &batch.values });
        assert_eq!(keys.len, values.len);
        Ok(match &self.map {
            Map::Peer(table) => Box::new(move || {
                match verb {
                    Verb::Put => native::table_put(table, keys, values),
                    Verb::Merge => native::table_merge(table, keys, values),
                    Verb::Remove => native::table_remove(table, keys),
                    Verb::Get => native::table_get(table, keys, values),
                }
                Ok(())
            }),
            Map::Ours(map) => {
                let (device, missing) = (map.borrow().device().clone(), Dynamic(u64::MAX >> (64 - keys.bits)));
                // SAFETY: the call borrows the arrays, and waits for its work on them.
                let wrap = |of: &Array| unsafe { Column::wrap_as(&device, word_type(of.bits), of.address, of.len) };
                let (keys, values) = (wrap(keys)?, RefCell::new(wrap(values)?));
                Box::new(move || {
                    let (mut map, values) = (map.borrow_mut(), &mut *values.borrow_mut());
                    Ok(match verb {
                        Verb::Put => map.put(&keys, &*values).map(drop),
                        // The values are large, and the peer wraps too.
                        Verb::Merge => map.merge(&keys, &*values, Merge::WrappingSum).map(drop),
                        Verb::Remove => map.remove(&keys).map(drop),
                        Verb::Get => map.get(&keys, missing, values).and_then(|()| device.synchronize()),
                    }?)
                })
            }
        })
    }

    /// Clears the map, and then writes the batch.
    pub fn bind_refill<'b>(&'b self, verb: Verb, batch: &'b Batch) -> Result<Call<'b>> {
        let write = self.bind(verb, batch)?;
        Ok(Box::new(move || {
            match &self.map {
                Map::Ours(map) => map.borrow_mut().clear()?,
                Map::Peer(table) => native::table_clear(table),
            }
            write()
        }))
    }

    /// Times `call`, each time after an untimed `restore`. The call that is watched for its memory is also the warm-up.
    /// Memory is read from the driver, so no other trial may be alive.
    pub fn measure(&self, operation: &str, rows: u64, restore: Option<Call>, call: Call) -> Result<Measurement> {
        let restore = || restore.as_ref().map_or(Ok(()), |restore| restore());
        restore()?;
        let scratch_bytes = self.free_with_table - native::least_free_bytes_during(&call)?;
        self.found.poison();
        let timing = REPEAT.median(|| {
            restore()?;
            native::synchronize();
            let start = Instant::now();
            call().map(|()| ms_since(start))
        })?;
        let table_bytes = match &self.map {
            Map::Ours(map) => map.borrow().bytes(),
            Map::Peer(table) => native::table_bytes(table),
        };
        let measurement =
            Measurement { setting: self.setting.into(), ..Measurement::new(self.contender, operation, rows, timing) };
        Ok(measurement.detail("table_bytes", table_bytes).detail("scratch_bytes", scratch_bytes))
    }

    pub fn measure_get(&self, operation: &str, queries: &Batch, model: &Array) -> Result<Measurement> {
        let lookup = self.measure(operation, queries.ids.len, None, self.bind(Verb::Get, queries)?)?;
        Ok(lookup.wrong(self.count_wrong_found(queries, model)))
    }

    /// The queries that the map answers otherwise than the model, and the difference of their sizes.
    pub fn count_wrong(&self, queries: &Batch, model: &Array) -> Result<u64> {
        self.found.poison();
        self.bind(Verb::Get, queries)?()?;
        Ok(self.count_wrong_found(queries, model))
    }

    /// The same for the answers that the last lookup of these queries left.
    pub fn count_wrong_found(&self, queries: &Batch, model: &Array) -> u64 {
        native::synchronize();
        let size = match &self.map {
            Map::Ours(map) => map.borrow().len(),
            Map::Peer(table) => native::table_size(table),
        };
        native::count_unlike_model(model, &queries.ids, self.found) + size.abs_diff(native::count_present(model))
    }
}
