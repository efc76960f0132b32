//! What the table needs of a device. Sizing, growth, restarts and validation are the caller's job.

use crate::error::Result;
use crate::memory::{Array, Buffer, Lifetime, MemoryInfo, Pairs, Span};
use crate::table::aggregate::Aggregates;
use crate::table::batch::{Batch, Written};
use crate::table::field::{Coding, FieldSpans, Reading};
use crate::table::layout::Shape;
use crate::table::run_code::{Matches, RunCode};
use crate::table::storage::{Stash, Storage};
use crate::table::summand::Summand;
use crate::table::tuning::Tuning;

/// What a lookup writes for each key.
#[derive(Clone, Copy, Debug)]
pub enum Answer {
    /// The key's value, or these bits.
    ValueOr(u64),
    /// One byte: 1 if the key is there, else 0.
    Presence,
}

/// What an erase took out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Erased {
    pub keys: u64,
    /// How many of those were in the stash.
    pub stashed: u64,
}

/// What a storage's stash holds when pairs are added to it.
#[derive(Clone, Copy)]
pub enum StashState<'a> {
    InUse,
    /// The stash is uninitialized. It must be cleared first, and then take the pairs of the stash that it replaces.
    New {
        replaces: Option<&'a Stash>,
    },
}

/// Which rows of a column to select.
#[derive(Clone, Copy, Debug)]
pub enum Selection {
    /// The first row, and each row that differs from the one before.
    Changes,
    /// The rows equal to these bits.
    Equal(u64),
    /// The rows that are at least this, compared as unsigned numbers.
    AtLeast(u64),
    /// The other rows.
    Below(u64),
}

/// The size of what a later pass makes of some rows.
pub struct Tally {
    pub total: u64,
    /// For each of the back end's own parts of the rows, the size of those before it; and then the total.
    pub starts: Array,
}

/// A device's memory. Work is done in the order of the calls, but a call that hands nothing back to the host may
/// return before it is done.
pub trait Memory: Send + Sync {
    /// Refuses at once what the device cannot hold. Zero bytes are allowed.
    fn allocate(&self, bytes: u64, lifetime: Lifetime) -> Result<Buffer>;

    fn memory_info(&self) -> Result<MemoryInfo>;

    /// The bytes of the device's live [`Lifetime::Kept`] allocations.
    fn bytes_in_use(&self) -> u64;

    /// Checks a user's memory as far as the device can, and returns it as the device sees it. Pinned host memory may
    /// have another address there, and a mapping may be read-only. `name` is for the error.
    fn reach<'a>(&self, span: Span<'a>, name: &str) -> Result<Span<'a>>;

    /// Sets every element, of 1, 4 or 8 bytes, to the low bits of `bits`.
    fn fill(&self, span: Span, bits: u64) -> Result<()>;

    /// Fills `to` from the start of `from`. Each lies on the host or on the device, and they do not overlap. The host
    /// must leave its memory alone until a `synchronize`.
    fn copy(&self, to: Span, from: Span) -> Result<()>;

    /// As `copy`, from a staging buffer that the host has just written, while other threads do the same.
    fn copy_staged(&self, to: Span, staged: Span) -> Result<()> {
        self.copy(to, staged)
    }

    /// Waits for all earlier work.
    fn synchronize(&self) -> Result<()>;

    /// As `synchronize`, at the end of a call, when no other thread uses this back end. It may skip a second wait.
    fn finish(&self) -> Result<()> {
        self.synchronize()
    }
}

/// The passes over plain columns, none of them empty. Outputs overlap nothing else.
pub trait Columns: Memory {
    /// The distinct keys, in any order, as scratch. `keys` is no longer than a batch. With `first_rows` a key's value
    /// is the 32-bit number of its first row; without, the values have width 0.
    fn distinct(&self, keys: Span, first_rows: bool) -> Result<Pairs>;

    /// Whether a quick look shows that a key comes twice. It takes none if the keys are too few to be worth it.
    fn shows_duplicates(&self, _keys: Span) -> Result<bool> {
        Ok(false)
    }

    /// Sorts pairs by unsigned key, and those of one key in the order given. The values may have width 0.
    fn sort(&self, keys: Span, values: Span, out_keys: Span, out_values: Span) -> Result<()>;

    /// The numbers of the selected rows, ascending, as scratch; or `None` if all rows are selected.
    fn select(&self, column: Span, selection: Selection, row_width: u32) -> Result<Option<Array>>;

    /// How many rows are selected.
    fn count(&self, column: Span, selection: Selection) -> Result<u64>;

    /// Sets `out[i]` to `source[rows[i]]`, or to `missing` if the source, which may be empty, has no such row. It has none
    /// with the number -1.
    fn gather(&self, source: Span, rows: Span, missing: u8, out: Span) -> Result<()>;

    /// Sets `out[rows[i]]` to `source[i]`, for distinct rows and elements of 4 bytes.
    fn scatter(&self, source: Span, rows: Span, out: Span) -> Result<()>;

    /// Sets `out[i]` to `first + i`, for elements of 4 or 8 bytes.
    fn count_up(&self, first: u64, out: Span) -> Result<()>;

    /// Sets each element whose flag is not 0 to `bits`.
    fn fill_flagged(&self, flags: Span, bits: u64, out: Span) -> Result<()>;

    /// Sets each flag to whether its number of 4 or 8 bytes is `below` the bound, or else at least that.
    fn flag_by_bound(&self, numbers: Span, bound: u64, below: bool, flags: Span) -> Result<()>;

    /// Sets `flags[row]` to 1 for each of `rows` that has a flag.
    fn flag_rows(&self, rows: Span, flags: Span) -> Result<()>;

    /// Waits.
    fn count_matches(&self, matches: Matches) -> Result<Tally>;

    /// Writes the row and the value of each match, in order. The outputs have 4 or 8 bytes an element.
    fn write_matches(&self, matches: Matches, tally: &Tally, out_rows: Span, out_values: Span) -> Result<()>;

    /// Writes the code of each run, and says whether all are at most `MAX_COUNT` long.
    fn encode_runs(&self, code: RunCode, codes: Span) -> Result<bool>;

    /// Writes each code's count. An 8-byte output gets the run's start in its low half and the count in its high half.
    fn decode_runs(&self, code: RunCode, codes: Span, out: Span) -> Result<()>;
}

/// The passes over values that exact sums need. No column is empty, or longer than a batch.
pub trait Sums {
    /// The least number of bits `n` such that every signed integer of the column lies in `-2^n..2^n`. Waits.
    fn magnitude_bits(&self, values: Span) -> Result<u32>;

    /// Writes [`Summand::widen`] of each value.
    fn widen(&self, summand: Summand, values: Span, out: Span) -> Result<()>;

    /// Replaces each stored value with [`Summand::add`] of its row, and waits. Returns a row that does not fit, if any.
    fn add_totals(&self, summand: Summand, stored: Span, widened: Span, wrapped: Span) -> Result<Option<u64>>;
}

/// The passes over fields of any type, none of them empty.
pub trait Fields {
    /// Writes each row's code, and sets a bit in `hashed`, 32 to a word, if that is a fingerprint. One more word
    /// there is the back end's own.
    fn code_keys(&self, keys: &[FieldSpans], coding: Coding, codes: Span, hashed: Span) -> Result<()>;

    /// Gives each flagged row a new code, which mixes its old one with its fingerprint under `coding`.
    fn refine_codes(&self, keys: &[FieldSpans], coding: Coding, flags: Span, codes: Span) -> Result<()>;

    /// Compares each hashed row whose id is not negative with that row of the stored keys, which follow the rows in `keys`, and replaces the id if they differ.
    /// Only for [`Mismatch::Count`] does it wait, and return how many do.
    fn verify_keys(&self, keys: [&[FieldSpans]; 2], hashed: Span, ids: Span, mismatch: Mismatch) -> Result<u64>;

    /// Replaces each element with the one that stands for its key, and each null's with zeros.
    fn normalize(&self, field: FieldSpans) -> Result<()>;

    /// Writes each integer in the width and reading of `out`, and flags it there if it is null or does not fit.
    fn convert_integers(&self, field: (FieldSpans, Reading), out: (FieldSpans, Reading)) -> Result<()>;

    /// Writes [`TextRecord::of_half`](super::field::TextRecord::of_half) of each half, which may lie in pinned memory.
    fn restore_halved(&self, halves: Span, records: Span) -> Result<()>;

    /// Counts the words of the long texts, and waits.
    fn measure_text(&self, records: Span) -> Result<Tally>;

    /// Copies the field's long texts, in their order, to `heap` from word `first` on, and points its records there.
    fn copy_text(&self, field: FieldSpans, size: &Tally, heap: Span, first: u64) -> Result<()>;

    /// Counts the bytes of all texts that are not null, and waits.
    fn measure_bytes(&self, field: FieldSpans) -> Result<Tally>;

    /// Writes those bytes one text after another, and for each row `first` plus the bytes up to its end.
    fn pack_text(&self, field: FieldSpans, size: &Tally, first: u64, ends: Span, bytes: Span) -> Result<()>;
}

/// The id that [`Fields::verify_keys`] gives a row that is not the stored key.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Mismatch {
    Absent = u32::MAX,
    Count = u32::MAX - 1,
}

/// The operations on a table's buckets. Spans of keys are never empty, and only `write` gets an uninitialized storage.
pub trait Backend: Aggregates + Columns + Fields + Sums {
    fn tuning(&self) -> &Tuning;

    /// Applies a batch if it has at most `room` new keys, and waits. After [`Written::Done`] the storage is
    /// initialized. Memory is allocated before anything changes. An error leaves every earlier key in place, though
    /// part of the batch may be applied if the device itself failed.
    fn write(&self, storage: &Storage, batch: Batch, room: u64) -> Result<Written>;

    /// Adds pairs that the table lacks to its stash, which has room for them, marks their candidate buckets, and
    /// waits. Allocates nothing.
    fn stash(&self, storage: &Storage, state: StashState, unplaced: &Pairs) -> Result<()>;

    /// Writes an answer for each key. `out` may be the keys themselves, but overlaps them in no other way.
    fn find(&self, storage: &Storage, keys: Span, answer: Answer, out: Span) -> Result<()>;

    /// Empties the slots of the given keys, which may repeat, and waits.
    fn erase(&self, storage: &Storage, keys: Span) -> Result<Erased>;

    /// Writes all pairs, in any order, and waits. The spans are as long as the table's size; a width of 0 skips one.
    fn export(&self, storage: &Storage, keys: Span, values: Span) -> Result<()>;

    /// How many keys lie in their first candidate bucket, their second and so on. Stashed keys are not counted.
    fn count_by_choice(&self, storage: &Storage) -> Result<[u64; 5]>;
}

impl dyn Backend + '_ {
    pub fn array(&self, len: u64, width: u32, lifetime: Lifetime) -> Result<Array> {
        Ok(Array { buffer: self.allocate(len.saturating_mul(width.into()), lifetime)?, len, width })
    }

    /// Waits, and reads one element.
    pub fn element(&self, span: Span, at: u64) -> Result<u64> {
        let mut bytes = [0u8; 8];
        let copied = self.copy(Span::of_mut(&mut bytes[..span.width() as usize]), span.slice(at, 1));
        copied.and(self.synchronize()).map(|()| u64::from_le_bytes(bytes))
    }

    /// The elements of `source` that `rows` names, which may be none, as scratch.
    pub fn gathered(&self, source: Span, rows: Span) -> Result<Array> {
        let out = self.array(rows.len(), source.width(), Lifetime::Scratch)?;
        if rows.len() > 0 {
            self.gather(source, rows, 0, out.span())?;
        }
        Ok(out)
    }

    /// The elements of `source` in the rows that `selection` picks from `column`, as scratch. Takes under 2^32 rows.
    pub fn selected(&self, source: Span, column: Span, selection: Selection) -> Result<Array> {
        if let Some(rows) = self.select(column, selection, 4)? {
            return self.gathered(source, rows.span());
        }
        let all = self.array(source.len(), source.width(), Lifetime::Scratch)?;
        self.copy(all.span(), source).map(|()| all)
    }

    pub fn pairs(&self, len: u64, shape: Shape, lifetime: Lifetime) -> Result<Pairs> {
        Ok(Pairs { keys: self.array(len, shape.key, lifetime)?, values: self.array(len, shape.value, lifetime)? })
    }
}
