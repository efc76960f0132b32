//! Numbering keys that are no plain integers, with default options: text, and two columns beside one.

use jcuhash::{Column, DataType, Device, Fields, Frame, Input, KeyIndex, Options, Scalar, Text};
use rayon::prelude::*;

use super::grouped_rows::Groups::{self, Distinct, Uniform, Zipf};
use super::grouped_rows::{GroupedRows, Lengths};
use crate::results::{Measurement, OURS};
use crate::timing::Repeat;
use crate::{Result, Run};

const REPEAT: Repeat = Repeat { most: 11, budget_ms: 250.0, odd: true };
/// Longer texts get fewer rows, so that they have as many bytes together as texts of this length.
const FULL_SIZE_BYTES: u64 = 16;
const MILLION: Groups = Uniform(1_000_000);
/// `peers/cudf_keys.py` has the same.
const TEXT_CASES: [(Groups, Lengths); 12] = [
    (Uniform(100), Lengths::All(12)),
    (Uniform(10_000), Lengths::All(12)),
    (MILLION, Lengths::All(12)),
    (Uniform(10_000_000), Lengths::All(12)),
    (Uniform(100_000_000), Lengths::All(12)),
    (Distinct, Lengths::All(12)),
    (Zipf(10_000_000), Lengths::All(12)),
    (Uniform(9), Lengths::All(1)),
    (MILLION, Lengths::All(7)),
    (MILLION, Lengths::All(32)),
    (MILLION, Lengths::All(200)),
    (MILLION, Lengths::UpTo(200)),
];

/// Times creating an index, adding the keys and closing it.
fn number<K: Scalar>(
    rows: &GroupedRows,
    keys: &Column<K>,
    create: impl Fn(&Device) -> jcuhash::Result<KeyIndex<K>>,
) -> Result<Measurement> {
    let mut ids = Column::<i32>::allocate(keys.device(), keys.len())?;
    let (timing, counts) = REPEAT.with_drop(|| Ok(create(keys.device())?.add(keys, &mut ids)?))?;
    let measurement = Measurement::new(OURS, "number", keys.len(), timing).wrong(rows.count_wrong_ids(&ids.to_vec()?));
    Ok(measurement.at("draw", rows.draw.name()).at("groups", rows.groups).detail("keys", counts.added))
}

fn number_text(rows: &GroupedRows, lengths: Lengths, nulls: Option<&[bool]>, device: &Device) -> Result<Measurement> {
    let (offsets, bytes) = rows.text(lengths);
    let text = Input::from_utf8(&offsets, &bytes)?;
    let keys = nulls.map_or(Ok(text), |nulls| text.with_nulls(nulls))?.copy_to(device)?;
    Ok(number::<Text>(rows, &keys, |device| KeyIndex::new(device, Options::default()))?
        .at("bytes", lengths.to_string()))
}

pub fn text(run: &Run) -> Result {
    for (draw, lengths) in TEXT_CASES {
        let rows = run.size * FULL_SIZE_BYTES / lengths.mean().max(FULL_SIZE_BYTES);
        run.report(number_text(&GroupedRows::new(rows, draw.within(rows)), lengths, None, &run.device()?)?);
    }
    Ok(())
}

/// The same keys as one long and as two ints; then two ints and text with every twentieth row null.
pub fn columns_and_nulls(run: &Run) -> Result {
    let device = &run.device()?;
    for draw in [Uniform(10_000), MILLION, Uniform(100_000_000)] {
        let mut rows = GroupedRows::new(run.size, draw.within(run.size));
        let longs: Vec<i64> =
            rows.keys.par_iter().map(|&key| i64::from(key >> 16) << 32 | i64::from(key & 0xffff)).collect();
        let [high, low]: [Vec<i32>; 2] =
            [32, 0].map(|shift| longs.par_iter().map(|&key| (key >> shift) as i32).collect());
        let two_ints = |rows: &GroupedRows, nulls: Option<&[bool]>| {
            let field = |ints| nulls.map_or(Ok(Input::from(ints)), |nulls| Input::from(ints).with_nulls(nulls));
            let keys: Column<Frame> = Input::from(&Fields::of(field(&high)?)?.and(field(&low)?)?).copy_to(device)?;
            number(rows, &keys, |device| KeyIndex::with_fields(device, &[DataType::Int; 2], Options::default()))
        };
        let long =
            number(&rows, &Column::from_slice(device, &longs)?, |device| KeyIndex::new(device, Options::default()))?;
        run.report(long.at("key", "long"));
        run.report(two_ints(&rows, None)?.at("key", "two ints"));
        run.report(number_text(&rows, Lengths::All(12), None, device)?.at("key", "text"));
        let nulls = rows.make_null(20);
        run.report(two_ints(&rows, Some(&nulls))?.at("key", "two ints, 5% null"));
        run.report(number_text(&rows, Lengths::All(12), Some(&nulls), device)?.at("key", "text, 5% null"));
    }
    Ok(())
}
