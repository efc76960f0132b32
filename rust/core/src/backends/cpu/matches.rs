//! Expanding each row's run into the rows of a join. See the note on safety in the parent module.

use std::hint::select_unpredictable;

use super::plain::{Numbers, run_at, write_numbers};
use super::tally::TALLY_PART_ROWS;
use super::word::Key;
use super::{BLOCK_ROWS, CpuBackend, slices, sort, with_shape};
use crate::error::Result;
use crate::layout::Shape;
use crate::memory::{Span, chunks};
use crate::passes::{Matches, RunCode, RunPasses, Tally};
use crate::table::sizing::MAX_COUNT;

/// The position of an unmatched row's one value.
const NO_MATCH: u64 = u64::MAX;
/// A row's matches are listed so many at a time, so that short runs need no branch.
const MATCHES_AT_ONCE: usize = 16;

/// Gives a row's first position among the values, and its number of matches.
fn runs<'a>(matches: &'a Matches) -> impl Fn(usize) -> (u64, u64) + Sync + 'a {
    let (code, starts, codes) = (matches.code, Numbers::of(matches.code.starts), Numbers::of(matches.codes));
    let (unmatched, is_single) = ((NO_MATCH, matches.keeps_unmatched.into()), code.starts.len() == 0);
    move |row| match codes.get(row as u64) {
        start if is_single => select_unpredictable(start < code.pairs, (start, 1), unmatched),
        own => {
            Some(code.decode(own, |index| run_at(&code, starts, index))).filter(|run| run.1 > 0).unwrap_or(unmatched)
        }
    }
}

fn count(cpu: &CpuBackend, matches: Matches) -> Result<Tally> {
    let run = runs(&matches);
    cpu.tally(matches.codes.len(), |rows| rows.map(|row| run(row).1).sum())
}

/// Each task has as many matches, however they are spread over the rows.
fn write(cpu: &CpuBackend, matches: Matches, tally: &Tally, [out_rows, out_values]: [Span; 2]) -> Result<()> {
    let (team, run, is_single) = (cpu.team(tally.total), runs(&matches), matches.code.starts.len() == 0);
    // SAFETY: a call's inputs are live, and do not change.
    let (starts, values) = (unsafe { slices::elements::<u64>(tally.starts.span()) }, matches.values.map(Numbers::of));
    let prefetch = |position: u64| _ = values.inspect(|values| values.prefetch(position));
    team.run(chunks(tally.total, team.task_len(tally.total as usize) as u64), |(first, len)| {
        let part = starts.partition_point(|&start| start <= first) - 1;
        // The row at hand, and how many of its matches are written.
        let (mut row, mut done) = (part * TALLY_PART_ROWS, first - starts[part]);
        while run(row).1 <= done {
            (row, done) = (row + 1, done - run(row).1);
        }
        let mut rows = [0; BLOCK_ROWS + MATCHES_AT_ONCE];
        let mut positions = rows;
        for (from, len) in chunks(len, BLOCK_ROWS as u64) {
            let mut filled = 0;
            // What either loop writes too much is overwritten by the next row. In the first, no row waits for the last.
            while is_single && filled < len as usize {
                let (start, count) = run(row);
                (rows[filled], positions[filled]) = (row as u64, start);
                prefetch(start);
                (filled, row) = (filled + count as usize, row + 1);
            }
            while filled < len as usize {
                let (start, count) = run(row);
                for more in 0..MATCHES_AT_ONCE {
                    (rows[filled + more], positions[filled + more]) =
                        (row as u64, start.wrapping_add(done + more as u64));
                }
                let taken = (count - done).min(MATCHES_AT_ONCE as u64).min(len - filled as u64);
                prefetch(positions[filled]);
                prefetch(positions[filled + taken.saturating_sub(1) as usize]);
                filled += taken as usize;
                (row, done) = select_unpredictable(done + taken < count, (row, done + taken), (row + 1, 0));
            }
            write_numbers(out_rows.slice(first + from, len), rows.iter().copied());
            let (out, positions) = (out_values.slice(first + from, len), &positions[..len as usize]);
            match values {
                None => write_numbers(out, positions.iter().copied()),
                Some(Numbers::Bytes(_)) => unreachable!("a value has 4 or 8 bytes"),
                Some(Numbers::Narrow(values)) => write_values(values, positions, out),
                Some(Numbers::Wide(values)) => write_values(values, positions, out),
            }
        }
    });
    Ok(())
}

fn write_values<V: Key>(values: &[V], positions: &[u64], out: Span) {
    let value = |&position: &u64| {
        let value = values[(position as usize).min(values.len() - 1)];
        select_unpredictable(position == NO_MATCH, NO_MATCH, value.bits())
    };
    write_numbers(out, positions.iter().map(value));
}

impl RunPasses for CpuBackend {
    fn sort(&self, keys: Span, values: Span, out_keys: Span, out_values: Span) -> Result<()> {
        let team = self.team(keys.len());
        with_shape!(Shape { key: keys.width(), value: values.width() }, |K, V| {
            // SAFETY: all four are live, and the outputs apart from all else.
            let (input, out) = unsafe {
                (
                    (slices::elements(keys), slices::elements(values)),
                    (slices::elements_mut(out_keys), slices::elements_mut(out_values)),
                )
            };
            sort::sort::<K, V>(team, self.cache_bytes(), input, out)
        })
    }

    fn count_matches(&self, matches: Matches) -> Result<Tally> {
        count(self, matches)
    }

    fn write_matches(&self, matches: Matches, tally: &Tally, out_rows: Span, out_values: Span) -> Result<()> {
        write(self, matches, tally, [out_rows, out_values])
    }

    fn encode_runs(&self, code: RunCode, codes: Span) -> Result<bool> {
        let starts = Numbers::of(code.starts);
        self.tabulate(codes, |index| {
            let (start, count) = run_at(&code, starts, index);
            code.encode(index, start, count)
        })?;
        Ok(code.pairs <= MAX_COUNT || (0..codes.len()).all(|index| run_at(&code, starts, index).1 <= MAX_COUNT))
    }

    fn decode_runs(&self, code: RunCode, codes: Span, out: Span) -> Result<()> {
        let (starts, codes) = (Numbers::of(code.starts), Numbers::of(codes));
        self.tabulate(out, |at| {
            let (start, count) = code.decode(codes.get(at), |index| run_at(&code, starts, index));
            if out.width() == 4 { count } else { count << 32 | start }
        })
    }
}
