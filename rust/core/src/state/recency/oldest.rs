//! Finding the ids with the least stamps, exactly, at a cost that follows their number.
//!
//! Stamps only grow. So a list of all ids whose stamps were below some bound still has all that are now, and an entry
//! whose stamp has changed is simply skipped. There are three such lists, for ranges of stamps that follow each other:
//!
//! | List | Has about | It is made |
//! |---|---|---|
//! | `sorted` | What sixteen calls evict | From the pool, whenever it is used up |
//! | `pool` | A sixteenth of all ids | It is the last `coming` |
//! | `coming` | As many | From all stamps, of which each change reads a slice |
//!
//! A sample chooses each bound. A wrong one costs time, and never changes the order.

use std::ops::Range;

use crate::error::Result;
use crate::layout::Shape;
use crate::layout::seed::next_seed;
use crate::memory::{Array, Lifetime, Pairs, Span};
use crate::passes::{Backend, Selection, Values};

const STAMP_AND_ID: Shape = Shape { key: 8, value: 4 };
/// Each list is for one in so many of the entries that it is made from, and for at least the second number.
const LIST_SHARE: u64 = 16;
const FEWEST_ENTRIES: u64 = 256;
const SAMPLED_STAMPS: u64 = 1024;
/// A change reads so many stamps for each of its rows, which completes a list four times as fast as one is used up.
const READ_STAMPS_PER_ROW: u64 = 4 * LIST_SHARE;

#[derive(Default)]
pub struct Oldest {
    sorted: List,
    /// How many of those have been taken or skipped, in all and since the last look ahead.
    used: u64,
    recently_used: u64,
    pool: List,
    /// And how many ids have been read for it.
    coming: Option<(List, u64)>,
    /// How many ids there were when the lists were first made.
    made_for_ids: u64,
}

/// The ids whose stamps were in a range, with those stamps.
struct List {
    range: Range<u64>,
    /// As long as its capacity.
    entries: Pairs,
    len: u64,
}

impl Default for List {
    fn default() -> List {
        List { range: 0..0, entries: Pairs { keys: Array::empty(8), values: Array::empty(4) }, len: 0 }
    }
}

impl List {
    /// An empty one from the start of the `most` range, for about `wanted` of these stamps.
    fn planned(backend: &dyn Backend, stamps: Span, most: Range<u64>, wanted: u64, lifetime: Lifetime) -> Result<List> {
        let wanted = wanted.max(stamps.len() / LIST_SHARE).max(FEWEST_ENTRIES).min(stamps.len());
        let mut end = most.end;
        if wanted < stamps.len() {
            let mut sample = sample_of(backend, stamps, most.start)?;
            sample.retain(|stamp| most.contains(stamp));
            let place = (wanted * SAMPLED_STAMPS / stamps.len()) as usize;
            end = if place < sample.len() { *sample.select_nth_unstable(place).1 + 1 } else { end };
        }
        let entries = backend.pairs((wanted + wanted / 2).min(stamps.len()), STAMP_AND_ID, lifetime)?;
        Ok(List { range: most.start..end, entries, len: 0 })
    }

    fn spans(&self) -> [Span<'_>; 2] {
        [&self.entries.keys, &self.entries.values].map(|array| array.span().slice(0, self.len))
    }

    fn bytes(&self) -> u64 {
        self.entries.keys.buffer.bytes() + self.entries.values.buffer.bytes()
    }

    /// Appends those of the stamps that lie in its range. After a failure it is as it was.
    fn collect(&mut self, backend: &dyn Backend, stamps: Span, ids: Values, lifetime: Lifetime) -> Result<()> {
        while stamps.len() > 0 {
            let room = [&self.entries.keys, &self.entries.values].map(|array| array.span().skip(self.len));
            let found = backend.collect_stamps(stamps, ids, self.range.clone(), room)?;
            if found <= room[0].len() {
                self.len += found;
                break;
            }
            let larger = backend.pairs((self.len + found).max(2 * self.len), STAMP_AND_ID, lifetime)?;
            let [old_stamps, old_ids] = self.spans();
            let copied = backend.copy(larger.keys.span().slice(0, self.len), old_stamps);
            copied.and(backend.copy(larger.values.span().slice(0, self.len), old_ids)).and(backend.synchronize())?;
            self.entries = larger;
        }
        Ok(())
    }
}

/// One stamp from each of `SAMPLED_STAMPS` equal stretches.
fn sample_of(backend: &dyn Backend, stamps: Span, mut seed: u64) -> Result<Vec<u64>> {
    let places = Vec::from_iter((0..SAMPLED_STAMPS).map(|stretch| {
        seed = next_seed(seed);
        ((stretch * stamps.len() + seed % stamps.len()) / SAMPLED_STAMPS) as u32
    }));
    let sent = backend.joined(&[Span::of(&places)], 4);
    let sample = sent.and_then(|places| backend.to_vec(backend.gathered(stamps, places.span())?.span()));
    backend.finish().and(sample)
}

impl Oldest {
    pub fn bytes(&self) -> u64 {
        self.sorted.bytes() + self.pool.bytes() + self.coming.as_ref().map_or(0, |(list, _)| list.bytes())
    }

    /// Once what it has given is gone, no stamp is below this.
    pub fn floor(&self) -> u64 {
        self.sorted.range.start
    }

    /// See [`super::Uses::take_oldest`]. The `bound` is no more than `first_unused`.
    pub fn take(
        &mut self,
        backend: &dyn Backend,
        stamps: Span,
        count: u64,
        bound: u64,
        first_unused: u64,
    ) -> Result<Array> {
        let (mut parts, mut taken, mut eagerness) = (Vec::new(), 0, 1);
        while taken < count {
            let [old_stamps, ids] = self.sorted.spans().map(|span| span.skip(self.used));
            let reaches_bound = bound <= self.sorted.range.end;
            let cuts_list = bound < self.sorted.range.end && ids.len() > 0;
            let below_bound = if cuts_list { backend.count(old_stamps, Selection::Below(bound))? } else { ids.len() };
            if below_bound == 0 && reaches_bound {
                break;
            }
            // With a bound to stop at, the count says nothing of how many will go.
            let (wanted, expected) = (count - taken, if bound < first_unused { taken } else { count - taken });
            if below_bound == 0 {
                self.sort_next(backend, stamps, expected.max(self.recently_used).min(stamps.len()), first_unused)?;
                continue;
            }
            let tried = wanted.saturating_add(wanted / 4).saturating_mul(eagerness).min(below_bound);
            let (part, used) = unchanged(backend, stamps, ids.slice(0, tried), self.sorted.range.end, wanted)?;
            (self.used, self.recently_used) = (self.used + used, self.recently_used + used);
            (taken, eagerness) = (taken + part.span().len(), eagerness.saturating_mul(4));
            parts.push(part);
        }
        match parts.len() {
            1 => Ok(parts.remove(0)),
            _ => backend.joined(&Vec::from_iter(parts.iter().map(Array::span)), 4),
        }
    }

    /// Replaces the sorted list, which is used up, for calls that take about so many ids.
    fn sort_next(&mut self, backend: &dyn Backend, stamps: Span, per_call: u64, first_unused: u64) -> Result<()> {
        if self.pool.range.end == self.sorted.range.end {
            self.read_stamps(backend, stamps, stamps.len(), 2 * per_call, first_unused)?;
            backend.finish()?;
            self.pool = self.coming.take().expect("it has just been completed").0;
        }
        let ([pooled_stamps, pooled_ids], rest) = (self.pool.spans(), self.sorted.range.end..self.pool.range.end);
        let mut next = List::planned(backend, pooled_stamps, rest, LIST_SHARE * per_call, Lifetime::Scratch)?;
        next.collect(backend, pooled_stamps, Values::Column(pooled_ids), Lifetime::Scratch)?;
        // The old list's memory mostly fits the new one.
        if !(next.len..=4 * next.len).contains(&self.sorted.entries.len()) {
            backend.finish()?;
            self.sorted.entries = backend.pairs(next.entries.len(), STAMP_AND_ID, Lifetime::Kept)?;
        }
        (self.sorted.range, self.sorted.len, self.used) = (next.range.clone(), next.len, 0);
        let ([from_stamps, from_ids], [to_stamps, to_ids]) = (next.spans(), self.sorted.spans());
        if next.len == 0 { Ok(()) } else { backend.sort(from_stamps, from_ids, to_stamps, to_ids) }
    }

    /// Reads up to so many more stamps for the coming list. A new one is for at least `wanted` ids.
    fn read_stamps(
        &mut self,
        backend: &dyn Backend,
        stamps: Span,
        most: u64,
        wanted: u64,
        first_unused: u64,
    ) -> Result<()> {
        let (list, read) = match &mut self.coming {
            Some(coming) => coming,
            none => none.insert((
                List::planned(backend, stamps, self.pool.range.end..first_unused, wanted, Lifetime::Kept)?,
                0,
            )),
        };
        let slice = stamps.slice(*read, most.min(stamps.len() - *read));
        list.collect(backend, slice, Values::Counting(*read), Lifetime::Kept)?;
        *read += slice.len();
        Ok(())
    }

    /// Follows a change of so many rows. No later stamp may be below `first_unused`.
    pub fn look_ahead(&mut self, backend: &dyn Backend, stamps: Span, rows: u64, first_unused: u64) -> Result<()> {
        let recently_used = std::mem::take(&mut self.recently_used);
        if stamps.len() > 2 * self.made_for_ids {
            // Lists from when the table was small would be used up before their successors are complete.
            backend.finish()?;
            *self = Oldest { made_for_ids: stamps.len(), ..Oldest::default() };
        }
        // So few stamps can be read whenever they are needed.
        if stamps.len() <= LIST_SHARE * FEWEST_ENTRIES {
            return Ok(());
        }
        let mut allowance = READ_STAMPS_PER_ROW * rows.max(recently_used).max(FEWEST_ENTRIES);
        while allowance > 0 && (self.coming.is_some() || self.pool.range.end < first_unused) {
            let read_before = self.coming.as_ref().map_or(0, |&(_, read)| read);
            self.read_stamps(backend, stamps, allowance, 0, first_unused)?;
            let is_pool_used_up = self.pool.range.end == self.sorted.range.end;
            let Some((list, read)) = self.coming.take_if(|(_, read)| *read == stamps.len() && is_pool_used_up) else {
                break;
            };
            backend.finish()?;
            (self.pool, allowance) = (list, allowance - (read - read_before));
        }
        Ok(())
    }
}

/// The first `most` of the ids whose stamps are still below the bound, and how many ids that has used up.
fn unchanged(backend: &dyn Backend, stamps: Span, ids: Span, bound: u64, most: u64) -> Result<(Array, u64)> {
    let Some(places) = backend.select(backend.gathered(stamps, ids)?.span(), Selection::Below(bound), 4)? else {
        let used = ids.len().min(most);
        return Ok((backend.joined(&[ids.slice(0, used)], 4)?, used));
    };
    let places = places.span();
    let used = if places.len() > most { backend.element(places, most)? } else { ids.len() };
    Ok((backend.gathered(ids, places.slice(0, places.len().min(most)))?, used))
}
