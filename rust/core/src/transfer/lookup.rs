//! Takes the keys of a lookup to the device, and its answers back, by the way that suits where they lie.

use super::call::{Call, ResidentField};
use super::field::Field;
use super::operand::{Operand, Place};
use super::staging::Turn;
use crate::device::PendingReads;
use crate::errand;
use crate::error::Result;
use crate::memory::{Lifetime, Span};
use crate::passes::{Backend, FieldSpans};

/// The CPU looks up this many staged rows at a time. The buckets of more would push those rows out of a core's cache.
const CPU_LOOKUP_ROWS: u64 = 1 << 13;
/// One of its threads looks up so many rows in a small part of a second.
const UNINTERRUPTED_ROWS: u64 = 1 << 23;

impl Call {
    /// Looks up the keys with `find`. If they and the output are on the GPU this does not wait, and instead records a
    /// pending read of the `table` and of their columns.
    pub fn look_up(
        &self,
        table: &PendingReads,
        keys: &[Field],
        out: Operand,
        find: impl Fn(&dyn Backend, &[FieldSpans], Span) -> Result<()> + Sync,
    ) -> Result<()> {
        let part_rows = UNINTERRUPTED_ROWS * self.device.threads() as u64;
        if !self.device.is_gpu() && out.len() > part_rows && is_one_pass(keys) && !self.streams(keys, Some(out)) {
            return self.in_chunks(part_rows, keys, Some(out), find);
        }
        if self.look_up_at_once(table, keys, out, &find)? {
            return Ok(());
        }
        let (Some(keys), false) = (keys[0].plain(), keys.len() > 1 || keys[0].data_type.is_text()) else {
            return self.answer_in_chunks(keys, out, find);
        };
        let find = |backend: &dyn Backend, elements: Span, out: Span| {
            find(backend, &[FieldSpans { kind: keys.data_type.kind(), elements, ..FieldSpans::default() }], out)
        };
        // A kernel reads and writes the pinned staging buffer itself, which saves two copies and their calls.
        let most = if self.device.is_gpu() { u64::MAX } else { CPU_LOOKUP_ROWS };
        self.busy_workers(keys.len(), keys.width().max(out.width()), most)?.run(|worker, Turn { from, rows, .. }| {
            let (keys, out) = (keys.slice(from, rows), out.slice(from, rows));
            errand::go_on(rows * u64::from(keys.width() + out.width()))?;
            let keys = self.in_place(keys).map_or_else(|| worker.stage_in(keys), Ok)?;
            let answers = self.in_place(out).unwrap_or_else(|| worker.outgoing(out));
            find(worker.backend(), keys, answers).and(worker.backend().synchronize())?;
            if self.in_place(out).is_some() { Ok(()) } else { worker.stage_out(out) }
        })
    }

    /// As `look_up`, if one `find` that succeeds does all. Returns whether it has.
    pub fn look_up_at_once(
        &self,
        table: &PendingReads,
        keys: &[Field],
        out: Operand,
        find: impl Fn(&dyn Backend, &[FieldSpans], Span) -> Result<()>,
    ) -> Result<bool> {
        let find_in_place = |answers: Span| {
            let fields = self.chunk(keys, 0, out.len())?.fields;
            find(&*self.backend, &Vec::from_iter(fields.iter().map(ResidentField::spans)), answers)
        };
        match out.place {
            _ if out.len() == 0 => Ok(true),
            Place::Gpu(..) if self.streams(keys, None) => Ok(false),
            Place::Gpu(answers, home) => {
                let (found, homes) = (find_in_place(answers), keys.iter().flat_map(Field::homes).chain([home]));
                table.note(self.device.stream(), homes.map(|home| &home.pending_reads)).and(found).map(|()| true)
            }
            Place::Host(answers) if is_one_pass(keys) && !self.streams(keys, Some(out)) => {
                find_in_place(answers).map(|()| true)
            }
            _ => self.look_up_by_round_trip(keys, out, &find),
        }
    }

    /// Returns whether it has.
    fn look_up_by_round_trip(
        &self,
        keys: &[Field],
        out: Operand,
        find: impl Fn(&dyn Backend, &[FieldSpans], Span) -> Result<()>,
    ) -> Result<bool> {
        let answered = self.try_round_trip(keys, |trip, keys| {
            let keys = trip.mapped_copies(keys)?;
            let answers = trip.gpu.backend.array(out.len(), out.width(), Lifetime::Kept)?;
            trip.gpu.and_wait(|backend| {
                find(backend, &Vec::from_iter(keys.iter().map(ResidentField::spans)), answers.span())
            })?;
            trip.host.download(out, answers.span())
        });
        Ok(answered?.is_some())
    }
}

/// Whether the keys are one field of plain elements.
fn is_one_pass(keys: &[Field]) -> bool {
    keys.len() == 1 && keys[0].plain().is_some() && !keys[0].data_type.is_text()
}
