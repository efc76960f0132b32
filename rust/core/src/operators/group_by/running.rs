//! The groups of a group-by that takes batch after batch.
//!
//! They are one [`Groups`] on a GPU, and at first on the CPU. There, a batch with many groups splits them into shares by
//! key for good, and each share is then one thread's at a time.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::by_parts::{self, Adding, dealing};
use super::encoded_keys::EncodedKeys;
use super::grouping::Grouping;
use super::groups::Groups;
use super::partials::Partials;
use crate::backends::cpu::{DealtRows, Share};
use crate::column::arrays::FieldArrays;
use crate::error::{Error, Result};
use crate::memory::{Array, chunks};
use crate::operators::inbox::Inbox;
use crate::state::Overlap;
use crate::transfer::call::Call;
use crate::transfer::field::Field;
use crate::transfer::packed::{PackedRows, Piece};

/// With more, a block that is dealt would have too few rows of each. Tests that shorten the batches get fewer.
const SHARES: u64 = 256;
const FEWEST_BATCH_ROWS_PER_SHARE: u64 = 4096;
/// A long batch is dealt this many rows at a time, which bounds its copy.
const DEALT_ROWS: u64 = 1 << 24;
/// Copying the groups to go back to pays unless they are this many times as large as the change.
const BYTES_PER_CHANGED_BYTE: u64 = 2;

pub struct RunningGroups {
    /// One, or a share each.
    pub parts: Vec<Groups>,
    /// What was accepted, and for which memory has run out since, in its order: another group-by's groups by share, rows
    /// that have been dealt, the callers' own groups, and rows from the inbox.
    unmerged: Vec<Option<Groups>>,
    dealt: Option<Dealt>,
    partials: Vec<Groups>,
    packed: Vec<Piece>,
}

struct Dealt {
    rows: Vec<DealtRows<'static>>,
    len: u64,
    /// How far each share has taken its own.
    done: Vec<usize>,
}

impl RunningGroups {
    pub fn of(parts: Vec<Groups>) -> RunningGroups {
        RunningGroups { parts, unmerged: Vec::new(), dealt: None, partials: Vec::new(), packed: Vec::new() }
    }

    pub fn len(&self) -> u64 {
        self.parts.iter().map(Groups::len).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.parts.iter().map(Groups::bytes).sum()
    }

    /// Has `work` run on each part. On the CPU the parts are shared among the threads.
    pub fn map_parts<T: Send>(&self, call: &Call, work: impl Fn(&Call, &Groups) -> Result<T> + Sync) -> Result<Vec<T>> {
        match &self.parts[..] {
            [only] => Ok(vec![work(call, only)?]),
            shares => call.share_out(self.len(), shares, work),
        }
    }

    /// Takes in all rows that were accepted. After a failure, those that it has not taken still wait.
    pub fn settle(&mut self, call: &Call, grouping: &Grouping, inbox: &Inbox, partials: &Partials) -> Result<()> {
        self.take_in_waiting(call, grouping)?;
        (self.partials, self.packed) = partials.take(|| inbox.take());
        self.take_in_waiting(call, grouping)
    }

    fn take_in_waiting(&mut self, call: &Call, grouping: &Grouping) -> Result<()> {
        self.take_in_unmerged(call)?;
        self.take_in_dealt(call)?;
        while let Some(partial) = self.partials.pop() {
            self.merge_whole(call, &partial).inspect_err(|_| self.partials.push(partial))?;
            self.take_in_unmerged(call)?;
        }
        if self.packed.is_empty() {
            return Ok(());
        }
        let pieces = std::mem::take(&mut self.packed);
        let rows = PackedRows::new(&pieces);
        let fields = grouping.fields_of_packed(&rows);
        log::debug!(target: "plans", "{} rows have been collected in {} pieces", rows.len(), pieces.len());
        let accepted = self
            .add_unless_dealing(call, grouping, &fields, rows.len())
            .and_then(|is_added| if is_added { Ok(()) } else { self.deal(call, grouping, &fields, 0..rows.len()) });
        if accepted.is_err() {
            self.packed = pieces;
            return accepted;
        }
        drop(pieces);
        self.take_in_dealt(call)
    }

    /// Takes a batch of `len` rows at once, while no rows wait. A failure changes nothing.
    pub fn add(&mut self, call: &Call, grouping: &Grouping, fields: &[Field], len: u64) -> Result<()> {
        if len == 0 || self.add_unless_dealing(call, grouping, fields, len)? {
            return Ok(());
        }
        let row_bytes: u64 = fields.iter().map(|field| u64::from(field.data_type.width())).sum();
        if len <= DEALT_ROWS && self.dwarfs(len * row_bytes) {
            self.deal(call, grouping, fields, 0..len)?;
            return Error::unless_out_of_memory(self.take_in_dealt(call));
        }
        self.all_or_nothing(call, |this| {
            for (from, len) in chunks(len, DEALT_ROWS) {
                this.deal(call, grouping, fields, from..from + len)?;
                this.take_in_dealt(call)?;
            }
            Ok(())
        })
    }

    /// Returns false if the groups lie in shares now, and the batch is still to be dealt. A failure changes nothing.
    fn add_unless_dealing(&mut self, call: &Call, grouping: &Grouping, fields: &[Field], len: u64) -> Result<bool> {
        let [whole] = &mut self.parts[..] else { return Ok(false) };
        match by_parts::adding(call, grouping, fields)? {
            Adding::Whole => whole.add(call, fields, len).map(|()| true),
            Adding::Merging(of_batch) => whole.merge(call, &of_batch).map(|()| true),
            Adding::ByShares => {
                let shares = SHARES.min(call.device.tuning.batch_rows / FEWEST_BATCH_ROWS_PER_SHARE).max(2);
                self.parts = dealing::split(call, whole, shares as usize)?;
                log::debug!(target: "plans", "the groups are kept in {shares} shares from now on");
                Ok(false)
            }
        }
    }

    fn deal(&mut self, call: &Call, grouping: &Grouping, fields: &[Field], rows: Range<u64>) -> Result<()> {
        let (len, keys) = (rows.end - rows.start, Vec::from_iter(0..grouping.key_count));
        // After a failure the rows outlive this call, so they need copies of their texts.
        let rows = dealing::deal(call, fields, rows, self.parts.len(), &keys, &vec![None; fields.len()])?;
        self.dealt = Some(Dealt { rows, len, done: vec![0; self.parts.len()] });
        Ok(())
    }

    fn take_in_dealt(&mut self, call: &Call) -> Result<()> {
        let Some(Dealt { rows, len, done }) = &mut self.dealt else { return Ok(()) };
        let (latest_groups, rows) = (AtomicU64::new(0), &*rows);
        call.share_out(*len, self.parts.iter_mut().zip(done).enumerate(), |call, (share, (groups, done))| {
            // The shares have about equally many groups.
            groups.expect(&*call.backend, latest_groups.load(Relaxed) * 33 / 32)?;
            Share::of(rows, share)
                .for_each_chunk(call.cached_rows(), done, |chunk| groups.add_chunk_or_nothing(call, chunk))?;
            latest_groups.store(groups.len(), Relaxed);
            Ok(())
        })?;
        self.dealt = None;
        Ok(())
    }

    /// Whether a way back would cost far more than a change of this size. Such a change is accepted first, like a short batch.
    fn dwarfs(&self, change_bytes: u64) -> bool {
        BYTES_PER_CHANGED_BYTE * change_bytes <= self.bytes()
    }

    fn take_in_unmerged(&mut self, call: &Call) -> Result<()> {
        if self.unmerged.is_empty() {
            return Ok(());
        }
        let groups = self.unmerged.iter().flatten().map(Groups::len).sum();
        call.share_out(groups, self.parts.iter_mut().zip(&mut self.unmerged), |call, (ours, other)| {
            other.as_ref().map_or(Ok(()), |other| ours.merge(call, other)).map(|()| *other = None)
        })?;
        self.unmerged.clear();
        Ok(())
    }

    /// Takes in other groups on this device, while no rows wait. They are whole, or in shares. A failure changes nothing.
    pub fn merge(&mut self, call: &Call, others: Vec<Groups>) -> Result<()> {
        let absorb_all = |ours: &mut Groups| {
            call.and_wait(|backend| others.iter().try_for_each(|other| ours.absorb(backend, other, Overlap::Any)))
        };
        match (&mut self.parts[..], &others[..]) {
            (_, [other]) => self.merge_whole(call, other),
            ([_], _) if call.device.is_gpu() => self.all_or_nothing(call, |this| absorb_all(&mut this.parts[0])),
            ([whole], _) => {
                self.parts = dealing::split(call, whole, others.len())?;
                self.merge_shares(call, others)
            }
            (shares, _) if shares.len() == others.len() => self.merge_shares(call, others),
            // Only tests have shares of different numbers.
            _ => {
                let mut whole = others[0].copy(&*call.backend, Some(Array::empty(4).span()))?;
                absorb_all(&mut whole).and_then(|()| self.merge(call, vec![whole]))
            }
        }
    }

    /// The same for groups that are whole.
    fn merge_whole(&mut self, call: &Call, other: &Groups) -> Result<()> {
        match &mut self.parts[..] {
            [whole] => whole.merge(call, other),
            shares => dealing::split(call, other, shares.len()).and_then(|others| self.merge_shares(call, others)),
        }
    }

    fn merge_shares(&mut self, call: &Call, others: Vec<Groups>) -> Result<()> {
        let is_small = self.dwarfs(others.iter().map(Groups::bytes).sum());
        let take_in = |this: &mut Self| {
            this.unmerged = others.into_iter().map(Some).collect();
            this.take_in_unmerged(call)
        };
        if is_small { Error::unless_out_of_memory(take_in(self)) } else { self.all_or_nothing(call, take_in) }
    }

    /// Runs `work` while no rows wait, and undoes it if it fails.
    fn all_or_nothing(&mut self, call: &Call, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let ways_back = self.map_parts(call, |call, groups| groups.backed_up(&*call.backend))?;
        let Err(error) = work(self) else { return Ok(()) };
        (self.unmerged, self.dealt) = (Vec::new(), None);
        self.parts.iter_mut().zip(ways_back).try_for_each(|(groups, way_back)| groups.go_back(call, way_back))?;
        Err(error)
    }

    /// The keys, and then the aggregates. Waits.
    pub fn result(&self, call: &Call, grouping: &Grouping) -> Result<Vec<FieldArrays>> {
        let parts = self.map_parts(call, |call, groups| call.and_wait(|backend| grouping.result(backend, groups)))?;
        by_parts::concatenated(call, parts)
    }
}

/// The groups of a batch whose keys are indexes into a dictionary, if grouping by those pays.
pub fn groups_by_indexes(call: &Call, grouping: &Grouping, fields: &[Field]) -> Result<Option<Groups>> {
    let Some(encoded) = EncodedKeys::of(call, grouping, fields)? else { return Ok(None) };
    call.and_wait(|backend| {
        let groups = match by_parts::adding(call, grouping, &encoded.fields)? {
            Adding::Merging(groups) => groups,
            _ => {
                let mut groups = grouping.start(backend, &encoded.fields)?;
                groups.add(call, &encoded.fields, fields[0].len()).map(|()| groups)?
            }
        };
        let Some(decoded) = encoded.decode(backend, &groups.keys())? else { return Ok(None) };
        groups.with_keys_replaced(backend, decoded).map(Some)
    })
}
