//! Writes from a user's own kernels. `Changes` in `include/jcuhash_view.cuh` is the other side, and explains how.
//!
//! Closing must not fail for memory. So opening also takes what closing needs if it gets nothing more: arrays for the new
//! pairs, and slots that are large enough to become the table's stash.

use super::kernel_view::{Role, words_of};
use super::stored::Kind;
use super::typed_table::{AnyStore, TypedTable};
use crate::error::{Error, Result, require};
use crate::keys::check_id_count;
use crate::layout::BUCKET_BYTES;
use crate::layout::seed::{next_seed, random_seed};
use crate::memory::{Array, Buffer, Lifetime, Pairs, Span};
use crate::passes::{Backend, Erased};
use crate::table::sizing::{MAX_COUNT, has_ballooned};

/// As in the header. The line after those has the reach, and then the count of the closing's export.
const COUNTER_LINES: usize = 32;
const WORDS_PER_LINE: usize = 16;
const EXPORT_COUNTER: u64 = (COUNTER_LINES * WORDS_PER_LINE + 1) as u64;

/// A group has few wide slots, so more of those have to stay vacant for searches to be short.
const SLOTS_PER_FOUR_KEYS: u64 = 5;
const WIDE_SLOTS_PER_FOUR_KEYS: u64 = 6;
/// The number of slots is a multiple of this.
const SLOT_MULTIPLE: u64 = 64;
/// So the slots are fewer than 2^32.
const MOST_NEW_KEYS: u64 = 1 << 31;

/// What the kernels have done with a [`KernelWriter`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelCounts {
    /// The keys that are new.
    pub added: u64,
    /// The calls that found no room.
    pub failed: u64,
    /// The keys that have been removed.
    pub erased: u64,
    erased_from_stash: u64,
}

/// Lets kernels that include [`KernelView::header`](crate::KernelView::header) add keys to a container, or remove some. Any
/// number of launches may share it, on any streams of the container's context.
///
/// Closing or dropping it waits for all work there, and makes the changes the container's. That never fails for lack of memory.
pub struct KernelWriter<'a> {
    table: &'a mut TypedTable,
    words: [u64; 14],
    /// `None` once it is closed.
    counters: Option<Array>,
    /// `None` for an eraser.
    room: Option<Room>,
}

/// The memory for the new keys.
struct Room {
    slots: Buffer,
    /// Without the one for the key of all ones.
    slot_count: u64,
    /// What every eight bytes of them hold at first.
    vacant: u64,
    pairs: Pairs,
    /// Those that an index gives out first.
    free_ids: Array,
    container_bytes_before: u64,
}

impl KernelWriter<'_> {
    /// The bytes of the `jcuhash::Writer`, `Indexer` or `Eraser` that a kernel takes by value.
    pub fn words(&self) -> [u64; 14] {
        self.words
    }

    /// Waits for the kernels, and tells what they have done so far.
    pub fn counts(&self) -> Result<KernelCounts> {
        self.table.device.wait_for_all_streams()?;
        let counters = self.counters.as_ref().expect("it is open").span();
        let (backend, mut words) = (self.table.device.backend()?, [0u64; COUNTER_LINES * WORDS_PER_LINE]);
        backend.copy(Span::of_mut(&mut words), counters).and(backend.synchronize())?;
        let [added, failed, erased, erased_from_stash] =
            std::array::from_fn(|at| words.chunks(WORDS_PER_LINE).map(|line| line[at]).sum());
        Ok(KernelCounts { added, failed, erased, erased_from_stash })
    }

    /// As dropping it, but returns the final counts, or the device's failure.
    pub fn close(mut self) -> Result<KernelCounts> {
        self.finish()
    }

    fn finish(&mut self) -> Result<KernelCounts> {
        let (counts, counters) = (self.counts(), self.counters.take().expect("it is open"));
        let (counts, call) = (counts?, self.table.changing_call(&[], None)?);
        let Some(Room { slots, slot_count, vacant, mut pairs, free_ids, container_bytes_before }) = self.room.take()
        else {
            let AnyStore::Pairs(store) = &mut self.table.store else { unreachable!("an index has no eraser") };
            store.changed_table().note_erased(Erased { keys: counts.erased, stashed: counts.erased_from_stash });
            return Ok(counts);
        };
        let shape = self.table.table().storage().shape;
        pairs.truncate(counts.added);
        call.and_wait(|backend| {
            if counts.added > 0 {
                let slots = slots.span(slot_count + 1, shape.writer_slot_bytes());
                backend.export_writer_slots(slots, vacant, &pairs, counters.span().slice(EXPORT_COUNTER, 1))?;
            }
            match &mut self.table.store {
                AnyStore::Pairs(store) => store.changed_table().absorb(backend, pairs, slots),
                AnyStore::Ids(store) => store.dictionary_mut().absorb(backend, pairs, slots, free_ids.span().len()),
            }
        })?;
        // An index has reserved an id for each slot.
        let is_mostly_unused =
            self.table.kind == Kind::Index && has_ballooned(self.table.table().capacity(), slot_count);
        if is_mostly_unused && has_ballooned(container_bytes_before, self.table.bytes()) {
            Error::unless_out_of_memory(self.table.rehash(self.table.capacity()))?;
        }
        Ok(counts)
    }
}

impl Drop for KernelWriter<'_> {
    fn drop(&mut self) {
        if self.counters.is_some()
            && let Err(error) = self.finish()
        {
            log::warn!("a kernel writer could not be closed: {error}");
        }
    }
}

impl TypedTable {
    /// `initial` is the bits of the value that `find_or_insert` gives a new key.
    pub fn kernel_writer(&mut self, new_keys: u64, initial: u64) -> Result<KernelWriter<'_>> {
        self.check_writable_by_kernels()?;
        let (room, counters) = self.changing_call(&[], None)?.and_wait(|backend| {
            let (counters, room) = (zeroed_counters(backend)?, self.make_room(backend, new_keys)?);
            Ok((room, counters))
        })?;
        let (role, next_id) = match self.store.if_by_id() {
            Some(index) => (Role::Indexer, index.dictionary().next_id()),
            None => (Role::Writer, 0),
        };
        let (seed, free_ids) = (next_seed(!self.table().storage().geometry.seed), room.free_ids.span());
        let slot_bytes = u64::from(self.table().storage().shape.writer_slot_bytes());
        let (slots, groups) = (room.slots.at(0).address(), room.slot_count * slot_bytes / BUCKET_BYTES);
        let ids = next_id << 32 | free_ids.len();
        let own = [slots, groups, room.vacant, seed, new_keys, initial, free_ids.address(), ids];
        Ok(self.lend(role, counters, own, Some(room)))
    }

    pub fn kernel_eraser(&mut self) -> Result<KernelWriter<'_>> {
        self.check_writable_by_kernels()?;
        let counters = self.changing_call(&[], None)?.and_wait(zeroed_counters)?;
        Ok(self.lend(Role::Eraser, counters, [0; 8], None))
    }

    fn lend(&mut self, role: Role, counters: Array, own: [u64; 8], room: Option<Room>) -> KernelWriter<'_> {
        let words = [&words_of(self.table(), role)[..], &[counters.span().address()], &own].concat();
        KernelWriter { table: self, words: words.try_into().expect("they are so many"), counters: Some(counters), room }
    }

    fn check_writable_by_kernels(&self) -> Result<()> {
        let cause = match &self.value_type {
            _ if !self.key_type.is_plain() => format!("keys of type INT or LONG, not {}", self.key_type),
            Some(values) if !values.fits_a_slot() => format!("values of type INT, LONG, FLOAT or DOUBLE, not {values}"),
            _ if self.options.fixed_capacity => "a table without a fixed capacity".into(),
            _ if self.options.chosen_recency().is_some() => "a table without recency".into(),
            _ => return Ok(()),
        };
        Err(Error::InvalidState(format!("a kernel writer needs {cause}")))
    }

    fn make_room(&mut self, backend: &dyn Backend, new_keys: u64) -> Result<Room> {
        require!(new_keys <= MOST_NEW_KEYS, "a kernel writer takes up to {MOST_NEW_KEYS} new keys, not {new_keys}");
        let (table, container_bytes_before) = (self.table(), self.bytes());
        let slot_bytes = u64::from(table.storage().shape.writer_slot_bytes());
        let (slots_per_four_keys, vacant) = if slot_bytes > 8 {
            (WIDE_SLOTS_PER_FOUR_KEYS, random_seed() | 1 << 63)
        } else {
            (SLOTS_PER_FOUR_KEYS, u64::MAX)
        };
        let mut slot_count = (new_keys * slots_per_four_keys / 4 + 1).next_multiple_of(SLOT_MULTIPLE);
        if self.kind == Kind::Index {
            // Every slot may come to need an id.
            check_id_count(table.len() + (new_keys + 1).next_multiple_of(SLOT_MULTIPLE) + 1)?;
            slot_count = slot_count.min((MAX_COUNT - table.len() - 1) / SLOT_MULTIPLE * SLOT_MULTIPLE);
        }
        let used_bytes = slot_count * slot_bytes + BUCKET_BYTES;
        let slots = backend.allocate(used_bytes.max(table.bytes_to_absorb(slot_count + 1)), Lifetime::Kept)?;
        let pairs = backend.pairs(slot_count + 1, table.storage().shape, Lifetime::Kept)?;
        let free_ids = match &mut self.store {
            AnyStore::Ids(index) => index.dictionary_mut().reserve_ids(backend, slot_count + 1)?,
            AnyStore::Pairs(_) => Array::empty(4),
        };
        backend.fill(slots.span(used_bytes / 8, 8), vacant)?;
        Ok(Room { slots, slot_count, vacant, pairs, free_ids, container_bytes_before })
    }
}

fn zeroed_counters(backend: &dyn Backend) -> Result<Array> {
    let counters = backend.array(((COUNTER_LINES + 1) * WORDS_PER_LINE) as u64, 8, Lifetime::Kept)?;
    backend.fill(counters.span(), 0).map(|()| counters)
}
