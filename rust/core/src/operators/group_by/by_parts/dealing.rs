//! Dealing rows and groups into shares by their keys. A key has the same share in every batch and every group-by of a
//! process, so groups can stay in their shares, and merge share by share.

use std::ops::Range;

use once_cell::sync::Lazy;

use crate::backends::cpu::{DealtRows, rows_by_share};
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::Result;
use crate::keys::RowCoder;
use crate::layout::seed::{next_seed, random_seed};
use crate::memory::Span;
use crate::operators::group_by::groups::Groups;
use crate::passes::{Backend, Coding, FieldKind, FieldSpans};
use crate::transfer::call::Call;
use crate::transfer::field::{Data, Field};
use crate::transfer::sharing::ranges;

/// A block that is dealt has about so many rows.
const BLOCK_ROWS: u64 = 1 << 16;
/// Each thread deals this many ranges of rows, so that a slow one holds up the others little.
const RANGES_PER_THREAD: u64 = 4;
/// Texts of so many words on average are fetched from where they lie in less time than dealing a copy takes.
const FEWEST_UNDEALT_WORDS: u64 = 8;

static SEED: Lazy<u64> = Lazy::new(random_seed);

/// Lends `work` a code for each of at least one row.
fn with_codes<T>(backend: &dyn Backend, keys: &[FieldSpans], work: impl FnOnce(Span) -> Result<T>) -> Result<T> {
    match *keys {
        [only] if only.kind == FieldKind::Bits && matches!(only.elements.width(), 4 | 8) => {
            if only.nulls.is_none() {
                return work(only.elements);
            }
            // The copy has zeros under its nulls.
            let integers = if only.elements.width() == 4 { DataType::Int } else { DataType::Long };
            work(FieldArrays::taken(backend, integers, only, None)?.spans().elements)
        }
        _ => {
            let widths = Vec::from_iter(keys.iter().map(|field| field.elements.width()));
            work(RowCoder::ByRow(Coding::new(&widths, next_seed(*SEED), 64)).code(backend, keys)?.span())
        }
    }
}

/// The heap of a field's long texts, if the call reads that in place and they are better left there than dealt.
pub fn lasting_heap<'a>(call: &Call, field: &Field<'a>) -> Option<Span<'a>> {
    let Data::Elements { heap: Some(heap), .. } = field.data else { return None };
    call.in_place(heap).filter(|heap| heap.len() >= FEWEST_UNDEALT_WORDS * field.len())
}

/// Deals some rows of a batch by the fields in these places. Each field has a [`lasting_heap`], or `None`.
pub fn deal<'a>(
    call: &Call,
    fields: &[Field],
    rows: Range<u64>,
    shares: usize,
    dealt_by: &[usize],
    lasting_heaps: &[Option<Span<'a>>],
) -> Result<Vec<DealtRows<'a>>> {
    let (len, block_rows) = (rows.end - rows.start, BLOCK_ROWS.min(call.chunk_rows(fields, None) / 2).max(1));
    let task_rows = len.div_ceil(RANGES_PER_THREAD * call.threads_for(len) as u64).next_multiple_of(block_rows);
    let tasks = ranges(len, task_rows).map(|task| rows.start + task.start..rows.start + task.end);
    call.share_out(len, tasks, |call, rows| {
        let mut dealt = DealtRows::new(shares, *SEED, lasting_heaps.to_vec());
        call.range_in_chunks(rows, block_rows, fields, None, |_, block, _| {
            let keys = Vec::from_iter(dealt_by.iter().map(|&place| block[place]));
            with_codes(&*call.backend, &keys, |codes| dealt.deal(codes, block))
        })?;
        Ok(dealt)
    })
}

/// A copy of the groups of each share.
pub fn split(call: &Call, groups: &Groups, shares: usize) -> Result<Vec<Groups>> {
    if groups.len() == 0 {
        return (0..shares).map(|_| groups.copy(&*call.backend, None)).collect();
    }
    let (ids, lengths) = with_codes(&*call.backend, &groups.keys(), |codes| rows_by_share(codes, shares, *SEED))?;
    let work = groups.states.most_ids() * shares as u64;
    call.share_out(work, ids.span().split(lengths), |call, ids| groups.copy(&*call.backend, Some(ids)))
}
