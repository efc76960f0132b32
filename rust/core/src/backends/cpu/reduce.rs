//! Turns a batch with few keys into one row for each key, without moving its rows between threads.
//!
//! Each thread combines one stretch of the rows in a table of its own. Neighbours' tables are then merged, the later
//! into the earlier, so that the first and the last row of a key remain so.

use super::CpuBackend;
use super::bucket::Bucket;
use super::export::PairWriter;
use super::group_table::GroupTable;
use super::simd::Simd;
use super::slices::Rows;
use super::team::Team;
use super::word::{Key, Word};
use crate::error::Result;
use crate::memory::{Lifetime, Pairs};
use crate::passes::{Backend, Estimate, Rule};
use crate::table::plan::affordable_reduced_keys;

/// The distinct keys with their combined values, as scratch. There is at least one row.
pub fn reduce<K: Key, V: Word>(
    cpu: &CpuBackend,
    simd: impl Simd,
    input: Rows<K, V>,
    rule: Rule,
    estimate: Estimate,
) -> Result<Pairs> {
    let rows = input.keys.len();
    // The tables grow if there are more keys.
    let expected_keys = (cpu.tuning.estimated(estimate.keys().unwrap_or(0.0)) as usize).clamp(1, rows);
    let affordable_tables = affordable_reduced_keys(rows as u64, &cpu.tuning) as usize / expected_keys;
    let team = Team::new(cpu.team(rows as u64).size().min(affordable_tables));
    let mut tables = team.try_map(input.chunks(rows.div_ceil(team.size())), |stretch| {
        let mut table = GroupTable::new(cpu, expected_keys, rule)?;
        table.add(simd, stretch)?;
        Ok(table)
    })?;

    while tables.len() > 1 {
        let team = cpu.team(tables.iter().map(|table| table.len() as u64).sum());
        let mut rest = tables.into_iter();
        let neighbours = std::iter::from_fn(|| Some((rest.next()?, rest.next())));
        tables = team.try_map(neighbours, |(mut earlier, later)| {
            if let Some(later) = later {
                earlier.add_table(simd, &later)?;
            }
            Ok(earlier)
        })?;
    }

    let pairs = (cpu as &dyn Backend).pairs(tables[0].len() as u64, Bucket::<K, V>::SHAPE, Lifetime::Scratch)?;
    // SAFETY: the arrays are new, and ours alone.
    let output = unsafe { PairWriter::new(pairs.keys.span(), pairs.values.span()) };
    tables[0].for_each_block(|rows| {
        output.append(rows);
        Ok(())
    })?;
    Ok(pairs)
}
