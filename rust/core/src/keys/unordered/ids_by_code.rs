//! From a code to its id, in one of three ways.

use crate::data_type::DataType;
use crate::error::Result;
use crate::keys::{Dictionary, KeyType};
use crate::layout::seed::random_seed;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, Hardware, IdIndex, Places, Selection};
use crate::table::sizing::Sizing;

/// An array of places may be this many times as long as its keys are many. It then takes about as much as slots would.
const PLACES_PER_KEY: u64 = 12;
/// So many places cost next to nothing, however few the keys.
const FREE_PLACES: u64 = 1 << 14;
const SLOT_BYTES: u64 = 16;
/// The least slots for each key.
const SLOTS_PER_KEY: u64 = 2;
/// A key that is not at its home costs a branch or a further access. So slots are made sparse, as far as they take only
/// this share of the cache: so many for each key, or for very few keys one for so many rows.
const SPARSE_CACHE_SHARE: u64 = 4;
const SPARSE_SLOTS_PER_KEY: u64 = 16;
const ROWS_PER_SPARSE_SLOT: u64 = 2048;
/// More than twice the least slots are taken only within this many bytes for each row of a chunk.
const SPARSE_BYTES_PER_ROW: u64 = 8;
/// A dictionary takes many passes, but keeps each in the cache and on all threads. That pays from this many rows on,
const DICTIONARY_ROWS: u64 = 1 << 19;
/// if the slots would take this many times the cache.
const DICTIONARY_CACHES: u64 = 4;
/// On a GPU it also takes keys that are nearly all distinct, for which it needs few of those passes.
const DICTIONARY_KEYS_PER_ROW: f64 = 0.9;

pub fn most_places(keys: u64) -> u64 {
    (PLACES_PER_KEY * keys).max(FREE_PLACES)
}

/// The owner of some [`Places`].
pub struct PlaceArray {
    least: u64,
    pub ids: Array,
}

impl PlaceArray {
    /// For `len` codes from `least` on.
    pub fn new(backend: &dyn Backend, (least, len): (u64, u64)) -> Result<PlaceArray> {
        let ids = backend.array(len, 4, Lifetime::Kept)?;
        backend.fill(ids.span(), u64::MAX).map(|()| PlaceArray { least, ids })
    }

    pub fn places(&self) -> Places<'_> {
        Places { least: self.least, ids: self.ids.span() }
    }
}

pub enum IdsByCode {
    Places(PlaceArray),
    Slots { seed: u64, slots: Array, capacity: u64 },
    Dictionary(Box<Dictionary>),
}

/// The codes of a chunk that were new.
pub enum NewCodes {
    /// Each row has one, and they have their ids in the order of the rows.
    All,
    /// A row of each, in the order of their ids.
    Listed(Array),
}

impl IdsByCode {
    /// An empty hash table for `capacity` codes of this width. They come in chunks like one whose `rows` have about
    /// `chunk_keys` distinct codes.
    pub fn hashed(
        backend: &dyn Backend,
        code_width: u32,
        capacity: u64,
        rows: u64,
        chunk_keys: u64,
    ) -> Result<IdsByCode> {
        let (cache_bytes, suits_dictionary) = match backend.hardware() {
            Hardware::Cpu(cores) => (cores.cache_bytes, cores.threads_for(rows, backend.tuning()) > 1),
            Hardware::Gpu(card) => (card.cache_bytes, chunk_keys as f64 >= DICTIONARY_KEYS_PER_ROW * rows as f64),
        };
        let is_large = capacity * SLOTS_PER_KEY * SLOT_BYTES > DICTIONARY_CACHES * cache_bytes;
        if backend.tuning().forced.ids_by_dictionary.unwrap_or(suits_dictionary && is_large && rows >= DICTIONARY_ROWS)
        {
            let key_type = KeyType::of(if code_width == 4 { DataType::Int } else { DataType::Long })?;
            return Ok(IdsByCode::Dictionary(Box::new(Dictionary::new(backend, &key_type, 0, Sizing::default())?)));
        }
        let sparse = (SPARSE_SLOTS_PER_KEY * capacity).max(rows / ROWS_PER_SPARSE_SLOT);
        let in_proportion = (2 * SLOTS_PER_KEY * capacity).max(rows * SPARSE_BYTES_PER_ROW / SLOT_BYTES);
        let affordable = (cache_bytes / SPARSE_CACHE_SHARE / SLOT_BYTES).min(in_proportion);
        let len = sparse.min(affordable).max(SLOTS_PER_KEY * capacity);
        let slots = backend.array(len + 1, SLOT_BYTES as u32, Lifetime::Kept)?;
        backend.fill(slots.span().cast(slots.span().bytes() / 4, 4), u64::MAX)?;
        Ok(IdsByCode::Slots { seed: random_seed(), slots, capacity: len / SLOTS_PER_KEY })
    }

    pub fn name(&self) -> &'static str {
        match self {
            IdsByCode::Places(_) => "places",
            IdsByCode::Slots { .. } => "slots",
            IdsByCode::Dictionary(_) => "a dictionary",
        }
    }

    pub fn bytes(&self) -> u64 {
        match self {
            IdsByCode::Places(PlaceArray { ids: array, .. }) | IdsByCode::Slots { slots: array, .. } => {
                array.buffer.bytes()
            }
            IdsByCode::Dictionary(dictionary) => dictionary.bytes(),
        }
    }

    /// Gives an empty one these codes, each with the number of its row. Returns false if it notices that two are equal.
    pub fn enter(&mut self, backend: &dyn Backend, codes: Span) -> Result<bool> {
        let index = match self {
            IdsByCode::Places(array) => IdIndex::Places(array.places()),
            IdsByCode::Slots { seed, slots, .. } => IdIndex::Slots { seed: *seed, slots: slots.span() },
            IdsByCode::Dictionary(dictionary) => {
                dictionary.add_all(backend, &[codes.into()], None)?;
                return Ok(dictionary.next_id() == codes.len());
            }
        };
        backend.enter_rows(index, codes).map(|()| true)
    }

    /// Writes the id of each of a chunk's codes, while it has `keys` of them. `None` if the new ones do not fit, and then
    /// it is spoiled.
    pub fn number(&mut self, backend: &dyn Backend, codes: Span, keys: u64, ids: Span) -> Result<Option<NewCodes>> {
        let (index, capacity) = match self {
            IdsByCode::Places(array) => (IdIndex::Places(array.places()), array.ids.span().len()),
            IdsByCode::Slots { seed, slots, capacity } => {
                (IdIndex::Slots { seed: *seed, slots: slots.span() }, *capacity)
            }
            IdsByCode::Dictionary(dictionary) => {
                let is_new = backend.array(codes.len(), 1, Lifetime::Scratch)?;
                dictionary.add(backend, &[codes.into()], u64::MAX, ids, Some(is_new.span()))?;
                if dictionary.next_id() - keys == codes.len() {
                    return Ok(Some(NewCodes::All));
                }
                return Ok(backend.select(is_new.span(), Selection::Equal(1), 4)?.map(NewCodes::Listed));
            }
        };
        let mut new_rows = backend.array(codes.len().min(capacity - keys), 4, Lifetime::Scratch)?;
        let new = backend.number_codes(index, codes, keys, ids, new_rows.span())?;
        Ok(new.map(|new| {
            new_rows.truncate(new);
            NewCodes::Listed(new_rows)
        }))
    }
}
