//! Keeping the rows of a batch whose flags are set.

use once_cell::unsync::OnceCell;

use super::Column;
use super::arrays::FieldArrays;
use super::input::Input;
use super::select::{Taking, with_filled_nulls};
use crate::backends::cpu::compact;
use crate::data_type::DataType;
use crate::error::{Result, require};
use crate::memory::{Lifetime, Span, chunks};
use crate::passes::Selection;
use crate::transfer::call::Call;
use crate::transfer::field::Field;

const IS_SET: Selection = Selection::AtLeast(1);

impl<T> Input<'_, T> {
    /// The rows whose flag is set and not null, in a new column. It runs as [`Input::take`] does.
    pub fn filter<'b>(self, keep: impl Into<Input<'b, bool>>) -> Result<Column<T>> {
        let keep = keep.into().field("the flags")?;
        require!(keep.data_type == DataType::Boolean, "the flags must be of type BOOLEAN, not {}", keep.data_type);
        require!(keep.len() == self.len(), "the flags must have length {}, not {}", self.len(), keep.len());
        let call = &self.call_with(keep)?;
        if self.is_empty() {
            return call.and_wait(|_| self.copy_in(call));
        }
        call.and_wait(|backend| {
            with_filled_nulls(call, keep, 0, |keep| {
                let (counts, rows, taking) = (OnceCell::new(), OnceCell::new(), OnceCell::new());
                let filtered = |field: &Field| {
                    let is_one_element = !field.data_type.is_text() && !field.data_type.is_vector();
                    if !call.device.is_gpu() && is_one_element && field.plain().is_some() {
                        return compacted(call, field, keep, counts.get_or_try_init(|| count_by_block(call, keep))?);
                    }
                    match rows.get_or_try_init(|| backend.select(keep, IS_SET, keep.row_number_width()))? {
                        Some(rows) => taking.get_or_init(|| Taking::new(call, rows.span())).field(field, None),
                        None => FieldArrays::copy_of(call, field),
                    }
                };
                let fields = self.fields().iter().map(filtered).collect::<Result<_>>()?;
                Ok(Column::of_fields(&call.device, fields, self.data_type()))
            })
        })
    }
}

fn blocks(call: &Call, keep: Span) -> impl Iterator<Item = (u64, u64)> {
    chunks(keep.len(), call.cached_rows())
}

/// How many flags are set in each of the [`blocks`].
fn count_by_block(call: &Call, keep: Span) -> Result<Vec<u64>> {
    call.share_out(keep.len(), blocks(call, keep), |call, (from, len)| {
        call.backend.count(keep.slice(from, len), IS_SET)
    })
}

/// The CPU's way for plain elements. It reads each once, and needs no row numbers.
fn compacted(call: &Call, field: &Field, keep: Span, counts: &[u64]) -> Result<FieldArrays> {
    let kept = call.backend.array(counts.iter().sum(), field.data_type.width(), Lifetime::Kept)?;
    let tasks = blocks(call, keep).zip(kept.span().split(counts.iter().copied())).filter(|(_, out)| out.len() > 0);
    call.share_out(keep.len(), tasks, |call, ((from, len), out)| {
        let elements = call.resident(field.plain().expect("it is plain").slice(from, len))?;
        // SAFETY: the call is on the CPU, and each task has its own part of the output.
        unsafe { compact(elements.span(), keep.slice(from, len), out) };
        Ok(())
    })?;
    Ok(FieldArrays::of(kept, field.data_type))
}
