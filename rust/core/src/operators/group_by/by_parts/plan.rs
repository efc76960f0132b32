//! Which rows of a batch make a part. It is chosen from a sample, and a wrong choice costs only time.

use std::collections::BTreeSet;

use super::is_plain_integer;
use crate::backends::cpu::elements;
use crate::column::arrays::FieldArrays;
use crate::error::{Error, Result};
use crate::keys::KeyIds;
use crate::operators::Aggregate;
use crate::operators::group_by::grouping::Grouping;
use crate::passes::{Backend, Cores, FieldSpans, Hardware, MAX_FIELDS, Sample, Selection};
use crate::state::quantile::BYTES_PER_VALUE;
use crate::transfer::call::Call;
use crate::transfer::field::Field;

/// A shorter batch stays in the cache as it is.
const FEWEST_ROWS: u64 = 1 << 17;
/// The sample is so many stretches of consecutive rows, which together are at most one row in `SAMPLED_SHARE`.
const STRETCHES: u64 = 64;
const STRETCH_ROWS: u64 = 256;
const SAMPLED_SHARE: u64 = 32;
/// What a key takes besides its own bytes and its cells: its slots.
const SLOT_BYTES_PER_KEY: u64 = 32;
/// Dealing the rows costs more than the misses of groups that take up to so many times a core's cache.
const UNDEALT_CACHES: u64 = 3;
/// A range has at least so many rows for each group, or else merging the ranges would take as long as making them.
const RANGE_ROWS_PER_GROUP: u64 = 8;
/// With so many, each thread takes several ranges, so that a slow one holds up the others little.
const SHORT_RANGE_ROWS_PER_GROUP: u64 = 256;
const PARTS_PER_THREAD: u64 = 4;
/// With more shares, a block would have too few rows of each.
const MOST_SHARES: u64 = 1024;
/// With fewer groups, some shares would be much longer than others.
const FEWEST_DEALT_GROUPS: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parts {
    /// There are about so many `groups`, which is few. Each part is a range of rows, and the parts are merged.
    Ranges { count: u64, groups: u64 },
    /// The key in this place seems to ascend. Each part is a range of rows, and has groups of its own. If that proves
    /// wrong, the rows are dealt by key.
    SortedRanges { key: usize, or_shares: usize },
    /// The rows are dealt by key, so that each share has groups of its own.
    ByKey { shares: usize },
    /// There are few groups, with many distinct values in this place. The rows are dealt by key and value, so that each
    /// share has such pairs of its own, and the parts are merged.
    ByKeyAndValue { shares: usize, value: usize },
}

/// About how many keys a batch has, and the bytes that they take with their states.
#[derive(Clone, Copy, Default)]
struct Keys {
    count: u64,
    bytes: u64,
    /// Whether the sample has too few of them for `count` to be trusted.
    may_be_more: bool,
}

/// Whether one thread can work on groups of so many bytes without too many misses.
pub fn fit_one_thread(bytes: u64, cores: Cores) -> bool {
    bytes <= UNDEALT_CACHES * cores.cache_bytes
}

/// Whether one thread's groups of so many rows take little time to merge, beside the time to make them.
pub fn merge_cheaply(groups: u64, rows: u64) -> bool {
    rows >= RANGE_ROWS_PER_GROUP * groups
}

/// `None` if the batch is better taken whole.
pub fn of(call: &Call, grouping: &Grouping, fields: &[Field]) -> Result<Option<Parts>> {
    let (Hardware::Cpu(cores), Some(rows)) = (call.backend.hardware(), fields.first().map(Field::len)) else {
        return Ok(None);
    };
    if rows < STRETCHES || !call.device.tuning.forced.by_parts.unwrap_or(rows >= FEWEST_ROWS) {
        return Ok(None);
    }
    let planned = call.share_out(0, [()], |call, ()| choose(call, cores, grouping, fields));
    match planned {
        // The usual way finds the first bad row.
        Err(Error::InvalidArgument(_)) => Ok(None),
        planned => Ok(planned?[0].inspect(|parts| log::debug!(target: "plans", "group-by of {rows} rows: {parts:?}"))),
    }
}

fn choose(call: &Call, cores: Cores, grouping: &Grouping, fields: &[Field]) -> Result<Option<Parts>> {
    let (backend, rows) = (&*call.backend, fields[0].len());
    let threads = cores.threads_for(rows, backend.tuning()) as u64;
    let (mut counted_distinct, mut kept_whole) = (BTreeSet::new(), BTreeSet::new());
    for &aggregate in &grouping.aggregates {
        match aggregate {
            Aggregate::CountDistinct(place) => _ = counted_distinct.insert(place),
            Aggregate::Median(place) | Aggregate::Quantile(place, _) => _ = kept_whole.insert(place),
            _ => {}
        }
    }
    let counted_distinct = Vec::from_iter(counted_distinct);

    let sampled_keys =
        fields[..grouping.key_count].iter().map(|key| sample_of(call, key)).collect::<Result<Vec<_>>>()?;
    let keys = Vec::from_iter(&sampled_keys);
    let groups = estimate(backend, &keys, rows, grouping.blank.cell_bytes())?;
    let mut all = Keys { bytes: groups.bytes + kept_whole.len() as u64 * rows * BYTES_PER_VALUE, ..groups };
    for &place in &counted_distinct {
        let pairs = estimate(backend, &[&keys[..], &[&sample_of(call, &fields[place])?]].concat(), rows, 0)?;
        all = Keys { count: all.count + pairs.count, bytes: all.bytes + pairs.bytes, ..all };
        all.may_be_more |= pairs.may_be_more;
    }

    let rows_per_key = rows / threads / all.count;
    let merges_cheaply = threads == 1 || merge_cheaply(all.count, rows / threads);
    if fit_one_thread(all.bytes, cores) && merges_cheaply && !all.may_be_more {
        let per_thread =
            if threads == 1 { 1 } else { (rows_per_key / SHORT_RANGE_ROWS_PER_GROUP).clamp(1, PARTS_PER_THREAD) };
        return Ok(Some(Parts::Ranges { count: threads * per_thread, groups: groups.count }));
    }
    let shares = (2 * all.bytes / cores.cache_bytes).max(PARTS_PER_THREAD * threads).min(MOST_SHARES) as usize;
    if grouping.types.iter().any(|of| of.is_vector()) {
        // Only narrow rows are worth dealing.
        return Ok(None);
    }
    for (key, sampled) in sampled_keys.iter().enumerate() {
        if is_plain_integer(&fields[key]) && ascends_in_short_runs(backend, sampled.spans())? {
            return Ok(Some(Parts::SortedRanges { key, or_shares: shares }));
        }
    }
    let needs_order = grouping.aggregates.iter().any(Aggregate::depends_on_order);
    Ok(match counted_distinct[..] {
        _ if groups.count >= FEWEST_DEALT_GROUPS => Some(Parts::ByKey { shares }),
        // All values of one group would be one thread's work.
        _ if !kept_whole.is_empty() => None,
        [] => (grouping.key_count > 0).then_some(Parts::ByKey { shares }),
        [value] if !needs_order && grouping.key_count < MAX_FIELDS => Some(Parts::ByKeyAndValue { shares, value }),
        _ => None,
    })
}

fn stretch_rows(batch_rows: u64) -> u64 {
    (batch_rows / SAMPLED_SHARE / STRETCHES).clamp(1, STRETCH_ROWS)
}

fn sample_of(call: &Call, field: &Field) -> Result<FieldArrays> {
    let rows = stretch_rows(field.len());
    let mut sample = FieldArrays::new(&*call.backend, field.data_type, STRETCHES * rows)?;
    for first in (0..STRETCHES).map(|stretch| stretch * (field.len() / STRETCHES)) {
        call.range_in_chunks(first..first + rows, rows, &[*field], None, |_, chunk, _| {
            sample.append(&*call.backend, chunk[0], None)
        })?;
    }
    Ok(sample)
}

/// From the samples of a key's fields, for a batch of so many rows.
fn estimate(backend: &dyn Backend, sampled: &[&FieldArrays], batch_rows: u64, cell_bytes: u64) -> Result<Keys> {
    if sampled.is_empty() {
        return Ok(Keys { count: 1, bytes: cell_bytes, may_be_more: false });
    }
    // So many fields tell keys apart as well as more would.
    let sampled = &sampled[..sampled.len().min(MAX_FIELDS)];
    let mut keys = KeyIds::new(backend, sampled.iter().map(|field| field.data_type))?;
    let ids = keys.add_all(backend, &Vec::from_iter(sampled.iter().map(|field| field.spans())))?;
    // SAFETY: they lie on the host, and are ours.
    let ids = unsafe { elements::<u32>(ids.span()) };

    // A key counts once in each stretch that has it, or else rows in runs would seem to have few keys.
    let (mut sample, mut runs) = (Sample::default(), 0);
    let (mut latest_stretch, mut stretches) = (vec![usize::MAX; keys.len() as usize], vec![0; keys.len() as usize]);
    for (stretch, ids) in ids.chunks(stretch_rows(batch_rows) as usize).enumerate() {
        runs += ids.chunk_by(PartialEq::eq).count() as u64;
        for id in ids.iter().map(|&id| id as usize) {
            if std::mem::replace(&mut latest_stretch[id], stretch) != stretch {
                stretches[id] += 1;
                sample.rows += 1;
                sample.repeats += u32::from(stretches[id] > 1);
                sample.repeated_keys += u32::from(stretches[id] == 2);
            }
        }
    }
    let all_runs = runs as f64 / ids.len() as f64 * batch_rows as f64;
    let seems_even = !sample.has_heavy_keys() && !sample.may_hide_keys(batch_rows, sample.even_keys());
    let sampled_count = if seems_even { sample.even_keys().min(sample.keys()) } else { sample.keys() };
    let count = backend.tuning().estimated(sampled_count.min(all_runs)).clamp(1.0, batch_rows as f64);
    let field_bytes = |field: &FieldSpans| (field.elements.bytes() + field.heap.bytes()) / keys.len();
    let key_bytes = keys.stored().iter().map(field_bytes).sum::<u64>() + SLOT_BYTES_PER_KEY + cell_bytes;
    let may_be_more = count < all_runs && sample.may_hide_keys(batch_rows, 4.0 * count);
    Ok(Keys { count: count as u64, bytes: count as u64 * key_bytes, may_be_more })
}

/// Whether a sample ascends, and changes not only from one stretch to the next.
fn ascends_in_short_runs(backend: &dyn Backend, sampled: FieldSpans) -> Result<bool> {
    let fewest_runs = (STRETCHES + STRETCHES / 8).min(sampled.len());
    Ok(backend.survey(&[sampled])?[0].is_sorted()
        && backend.count(sampled.elements, Selection::Changes)? >= fewest_runs)
}
