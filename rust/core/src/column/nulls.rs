//! Finding a field's nulls, refusing them, and putting something in their place.

use super::input::Input;
use super::output::Output;
use crate::data_type::DataType;
use crate::error::{Error, Result};
use crate::memory::Span;
use crate::passes::{Backend, Selection};
use crate::transfer::call::Call;
use crate::transfer::field::{Data, Field, device_of};
use crate::transfer::operand::Operand;

const IS_NULL: Selection = Selection::AtLeast(1);

impl<'a> Field<'a> {
    /// Calls `work` with the first row and the flags, if it has any, of each chunk, to fill that chunk of `out`.
    fn flags_in_chunks(
        &self,
        out: Option<Operand>,
        mut work: impl FnMut(&dyn Backend, u64, Option<Span>, Span) -> Result<()>,
    ) -> Result<()> {
        // Only a text source has to be read.
        let field = match (self.data, self.nulls[0]) {
            (Data::Elements { .. }, Some(flags)) => Field { nulls: self.nulls, ..flags.into() }.mapped_to_host()?,
            (Data::Elements { .. }, None) => match out {
                Some(out) => out.into(),
                None => return Ok(()),
            },
            (Data::Text { .. } | Data::Packed { .. }, _) => *self,
        };
        let places = [field, out.map_or(field, Field::from)];
        let (call, mut from) = (Call::new(&device_of(&places), &places, None)?, 0);
        call.in_chunks(call.chunk_rows(&[field], out), &[field], out, |backend, chunk, out| {
            from += chunk[0].len();
            work(backend, from - chunk[0].len(), chunk[0].nulls, out)
        })
    }

    fn refuse_nulls(&self, name: &str, advice: &str) -> Result<()> {
        self.flags_in_chunks(None, |backend, from, flags, _| {
            let row = match flags.map(|flags| backend.select(flags, IS_NULL, 4)).transpose()? {
                Some(None) => 0,
                Some(Some(rows)) if rows.span().len() > 0 => backend.element(rows.span(), 0)?,
                _ => return Ok(()),
            };
            Err(Error::InvalidArgument(format!("row {} of {name} is null{advice}", from + row)))
        })
    }

    /// The elements of a field of numbers or flags, unless one is null. `name` and `advice` are for the error.
    pub fn without_nulls(&self, name: &str, advice: &str) -> Result<Operand<'a>> {
        self.refuse_nulls(name, advice)?;
        let elements = Field { nulls: [None; 2], ..*self }.plain();
        elements.ok_or_else(|| Error::InvalidArgument(format!("{name} must not be of type {}", self.data_type)))
    }

    /// Copies the elements to an output of their type and length, with `missing` for each null, or else refusing one.
    pub(super) fn copy_filling(&self, to: Operand, missing: Option<u64>) -> Result<()> {
        if missing.is_none() {
            self.refuse_nulls("the source", "")?;
        }
        let field = if missing.is_none() { Field { nulls: [None; 2], ..*self } } else { *self };
        if let Some(elements) = field.plain() {
            return Call::copy(to, elements);
        }
        to.check_output(&Vec::from_iter(field.operands()), "the source")?;
        let field = field.mapped_to_host()?;
        let places = [to.into(), field];
        let call = Call::copying(&device_of(&places), &places)?;
        call.in_chunks(call.chunk_rows(&[field], Some(to)), &[field], Some(to), |backend, chunk, out| {
            backend.copy(out, chunk[0].elements)?;
            chunk[0].nulls.zip(missing).map_or(Ok(()), |(flags, bits)| backend.fill_flagged(flags, bits, out))
        })
    }
}

impl<T> Input<'_, T> {
    /// How many rows are null. A frame's never are, whatever its fields hold.
    pub fn null_count(self) -> Result<u64> {
        let (Ok(field), mut nulls) = (self.field(""), 0) else { return Ok(0) };
        field.flags_in_chunks(None, |backend, _, flags, _| {
            flags.map_or(Ok(0), |flags| backend.count(flags, IS_NULL)).map(|count| nulls += count)
        })?;
        Ok(nulls)
    }

    /// Writes whether each row is null, and waits.
    pub fn nulls<'b>(self, out: impl Into<Output<'b, bool>>) -> Result<()> {
        let out = out.into().expect("the output", DataType::Boolean, self.len())?;
        self.field("").unwrap_or(out.into()).flags_in_chunks(Some(out), |backend, _, flags, out| {
            backend.fill(out, 0)?;
            flags.map_or(Ok(()), |flags| backend.fill_flagged(flags, 1, out))
        })
    }
}
