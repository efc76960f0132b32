//! Grouping a long batch on the CPU, in parts whose groups fit a core's cache.
//!
//! Each part is an ordinary [`Groups`], which one thread feeds a few thousand rows at a time. The [`plan`] says which rows
//! make a part, and so how the parts come together again.

pub mod dealing;
mod plan;

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use self::plan::Parts;
pub use self::plan::{fit_one_thread, merge_cheaply};
use super::grouping::Grouping;
use super::groups::Groups;
use crate::backends::cpu::Share;
use crate::column::arrays::FieldArrays;
use crate::error::{Error, Result};
use crate::passes::{FieldKind, Selection, Survey};
use crate::state::Overlap;
use crate::transfer::call::Call;
use crate::transfer::field::Field;
use crate::transfer::sharing::ranges;

/// A part of sorted rows has about so many.
const BLOCK_ROWS: u64 = 1 << 16;
/// The end of a run is looked for in so many rows at a time.
const SEARCHED_ROWS: u64 = 256;

/// How a batch is best added to groups that outlive it.
#[expect(clippy::large_enum_variant, reason = "it is only returned")]
pub enum Adding {
    /// Pass by pass, as always on a GPU.
    Whole,
    /// It has few groups, which are these.
    Merging(Groups),
    /// It has many, so the groups should lie in shares.
    ByShares,
}

pub fn adding(call: &Call, grouping: &Grouping, fields: &[Field]) -> Result<Adding> {
    Ok(match plan::of(call, grouping, fields)? {
        Some(Parts::Ranges { count, groups }) => {
            Adding::Merging(Batch { call, grouping, fields }.by_ranges(count, groups)?)
        }
        Some(Parts::ByKey { .. } | Parts::SortedRanges { .. }) if grouping.key_count > 0 => Adding::ByShares,
        _ => Adding::Whole,
    })
}

/// The fields of a batch's result. `None` where parts would not pay or do not work out, and on a GPU.
pub fn result(call: &Call, grouping: &Grouping, fields: &[Field]) -> Result<Option<Vec<FieldArrays>>> {
    let (batch, backend) = (Batch { call, grouping, fields }, &*call.backend);
    let result = match plan::of(call, grouping, fields)? {
        None => return Ok(None),
        Some(Parts::Ranges { count, groups }) => grouping.last_result(backend, batch.by_ranges(count, groups)?),
        Some(Parts::SortedRanges { key, or_shares }) => match batch.by_sorted_ranges(key)? {
            Some(parts) => concatenated(call, parts),
            None => batch.by_keys(or_shares),
        },
        Some(Parts::ByKey { shares }) => batch.by_keys(shares),
        Some(Parts::ByKeyAndValue { shares, value }) => batch.by_keys_and_values(shares, value),
    };
    match result {
        // The usual way needs no copy of the rows.
        Err(Error::OutOfMemory { .. }) => Ok(None),
        result => result.map(Some),
    }
}

#[derive(Clone, Copy)]
struct Batch<'a> {
    call: &'a Call,
    grouping: &'a Grouping,
    fields: &'a [Field<'a>],
}

impl Batch<'_> {
    fn len(self) -> u64 {
        self.fields[0].len()
    }

    fn block_rows(self) -> u64 {
        BLOCK_ROWS.min(self.call.device.tuning.batch_rows / 2)
    }

    /// The groups of some rows, on the thread of `call`.
    fn groups_of(self, call: &Call, rows: Range<u64>, chunk_rows: u64, expected: u64) -> Result<Groups> {
        let (backend, mut groups) = (&*call.backend, self.grouping.start(&*call.backend, self.fields)?);
        groups.expect(backend, expected)?;
        call.range_in_chunks(rows, chunk_rows, self.fields, None, |_, chunk, _| {
            groups.add_chunk(backend, chunk, chunk[0].len())
        })?;
        Ok(groups)
    }

    fn by_ranges(self, count: u64, expected: u64) -> Result<Groups> {
        let tasks = ranges(self.len(), self.len().div_ceil(count));
        let parts = self
            .call
            .share_out(self.len(), tasks, |call, rows| self.groups_of(call, rows, call.cached_rows(), expected))?;
        self.merged(parts, Overlap::Any)
    }

    /// Merges neighbours until one is left, which keeps the order of the rows.
    fn merged(self, mut parts: Vec<Groups>, overlap: Overlap) -> Result<Groups> {
        while parts.len() > 1 {
            let (groups, mut rest) = (parts.iter().map(Groups::len).sum(), parts.into_iter());
            let neighbours = std::iter::from_fn(|| Some((rest.next()?, rest.next())));
            parts = self.call.share_out(groups, neighbours, |call, (mut earlier, later)| {
                if let Some(later) = later {
                    earlier.absorb(&*call.backend, &later, overlap)?;
                }
                Ok(earlier)
            })?;
        }
        Ok(parts.pop().expect("a batch has rows"))
    }

    /// The result of each range, where no run of the `key` is cut. `None` if two ranges may have a group in common.
    fn by_sorted_ranges(self, key: usize) -> Result<Option<Vec<Vec<FieldArrays>>>> {
        let parts = self.call.share_out(self.len(), ranges(self.len(), self.block_rows()), |call, block| {
            let Some(start) = self.first_run_in(call, key, block.clone())? else { return Ok(None) };
            let end = self.first_run_in(call, key, block.end..self.len())?.unwrap_or(self.len());
            let groups = self.groups_of(call, start..end, 2 * self.block_rows(), 0)?;
            let range = call.backend.survey(&groups.keys()[key..=key])?[0];
            // A sum that does not fit may be only a part of one that does.
            Ok(Some((range, self.grouping.last_result(&*call.backend, groups))))
        })?;
        let (ranges, results): (Vec<Survey>, Vec<_>) = parts.into_iter().flatten().unzip();
        let lie_apart = ranges.windows(2).all(|pair| pair[0].greatest < pair[1].least);
        lie_apart.then(|| results.into_iter().collect()).transpose()
    }

    /// The first of these rows that starts a run of the key.
    fn first_run_in(self, call: &Call, key: usize, rows: Range<u64>) -> Result<Option<u64>> {
        if rows.start == 0 {
            return Ok(Some(0));
        }
        let key = self.fields[key].plain().expect("only a plain key is taken to be sorted");
        for first in rows.clone().step_by(SEARCHED_ROWS as usize) {
            let with_previous = call.resident(key.slice(first - 1, SEARCHED_ROWS.min(rows.end - first) + 1))?;
            match call.backend.select(with_previous.span(), Selection::Changes, 4)? {
                None => return Ok(Some(first)),
                Some(starts) if starts.span().len() > 1 => {
                    return Ok(Some(first - 1 + call.backend.element(starts.span(), 1)?));
                }
                Some(_) => {}
            }
        }
        Ok(None)
    }

    fn by_keys(self, shares: usize) -> Result<Vec<FieldArrays>> {
        let keys = Vec::from_iter(0..self.grouping.key_count);
        let parts = self.by_shares(shares, &keys, |call, groups| self.grouping.last_result(&*call.backend, groups))?;
        concatenated(self.call, parts)
    }

    fn by_keys_and_values(self, shares: usize, value: usize) -> Result<Vec<FieldArrays>> {
        let dealt_by = Vec::from_iter((0..self.grouping.key_count).chain([value]));
        let parts = self.by_shares(shares, &dealt_by, |call, groups| {
            let mut without_values = self.grouping.start(&*call.backend, self.fields)?;
            without_values.absorb(&*call.backend, &groups, Overlap::NoCommonValues)?;
            Ok(without_values)
        })?;
        self.grouping.last_result(&*self.call.backend, self.merged(parts, Overlap::NoCommonValues)?)
    }

    /// Deals the rows by the fields in these places, and gives the groups of each share to `finish`.
    fn by_shares<R: Send>(
        self,
        shares: usize,
        dealt_by: &[usize],
        finish: impl Fn(&Call, Groups) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let heaps = Vec::from_iter(self.fields.iter().map(|field| dealing::lasting_heap(self.call, field)));
        log::debug!(target: "plans", "the texts of {} fields stay where they lie", heaps.iter().flatten().count());
        let (dealt, latest_groups) =
            (dealing::deal(self.call, self.fields, 0..self.len(), shares, dealt_by, &heaps)?, AtomicU64::new(0));
        self.call.share_out(self.len(), 0..shares, |call, share| {
            let (backend, mut groups) = (&*call.backend, self.grouping.start(&*call.backend, self.fields)?);
            // The shares have about equally many groups.
            groups.expect(backend, latest_groups.load(Relaxed) * 33 / 32)?;
            Share::of(&dealt, share)
                .for_each_chunk(call.cached_rows(), &mut 0, |chunk| groups.add_chunk(backend, chunk, chunk[0].len()))?;
            latest_groups.store(groups.len(), Relaxed);
            finish(call, groups)
        })
    }
}

/// The results of parts that have no group in common, as one.
pub fn concatenated(call: &Call, mut parts: Vec<Vec<FieldArrays>>) -> Result<Vec<FieldArrays>> {
    if parts.len() == 1 {
        return Ok(parts.remove(0));
    }
    let mut by_field = Vec::from_iter(parts[0].iter().map(|_| Vec::new()));
    for part in parts {
        by_field.iter_mut().zip(part).for_each(|(all, field)| all.push(field));
    }
    by_field.into_iter().map(|parts| FieldArrays::concatenated(call, parts)).collect()
}

/// Whether it is an integer of 4 or 8 bytes without nulls.
fn is_plain_integer(field: &Field) -> bool {
    field.plain().is_some() && field.data_type.kind() == FieldKind::Bits && matches!(field.data_type.width(), 4 | 8)
}
