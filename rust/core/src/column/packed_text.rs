//! Copying text out in Arrow's form: offsets, and the bytes that they point into.

use super::input::Input;
use super::output::Output;
use crate::data_type::DataType;
use crate::error::{Result, require};
use crate::passes::{FieldSpans, Tally};
use crate::transfer::call::Call;
use crate::transfer::field::{Field, device_of};

/// The device packs this many rows at a time.
const PACKED_ROWS: u64 = 1 << 24;

/// Calls `work` with each chunk of a field, its size, and the bytes before it. Returns the bytes of all.
fn measured_chunks(field: Field, mut work: impl FnMut(&Call, FieldSpans, &Tally, u64) -> Result<()>) -> Result<u64> {
    require!(field.data_type.is_text(), "the batch must be text or bytes, not of type {}", field.data_type);
    let field = field.mapped_to_host()?;
    let (call, mut bytes) = (Call::copying(&device_of(&[field]), &[field])?, 0);
    call.in_chunks(call.chunk_rows(&[field], None).min(PACKED_ROWS), &[field], None, |backend, chunk, _| {
        let size = backend.measure_bytes(chunk[0])?;
        work(&call, chunk[0], &size, bytes).map(|()| bytes += size.total)
    })?;
    Ok(bytes)
}

impl<T> Input<'_, T> {
    /// The bytes of all rows of text or bytes together. Waits.
    pub fn text_bytes(self) -> Result<u64> {
        measured_chunks(self.field("the batch")?, |_, _, _, _| Ok(()))
    }

    /// Writes text or bytes as Arrow holds them, to the host: each row's end among the bytes, as `i32` or `i64`, and the
    /// [`Input::text_bytes`]. A null has no bytes. Waits.
    pub fn copy_text_to<'b, O: 'b>(
        self,
        ends: impl Into<Output<'b, O>>,
        bytes: impl Into<Output<'b, u8>>,
    ) -> Result<()> {
        let (ends, bytes) = (ends.into(), bytes.into().operand()?);
        let end_type = if ends.operand()?.data_type == DataType::Long { DataType::Long } else { DataType::Int };
        let (ends, mut rows) = (ends.expect("the ends", end_type, self.len())?, 0);
        let room = bytes.len().min(u64::MAX >> (65 - 8 * ends.width()));
        let pack = |call: &Call, chunk: FieldSpans, size: &Tally, first: u64| {
            require!(first + size.total <= room, "the texts have more than the {room} bytes that the outputs can hold");
            let outputs = [ends.slice(rows, chunk.len()), bytes.slice(first, size.total)];
            rows += chunk.len();
            if let [Some(ends), Some(bytes)] = outputs.map(|out| call.in_place(out)) {
                return call.backend.pack_text(chunk, size, first, ends, bytes);
            }
            let packed = [call.scratch(chunk.len(), ends.width())?, call.scratch(size.total, 1)?];
            call.backend.pack_text(chunk, size, first, packed[0].span(), packed[1].span())?;
            let mut copies = outputs.into_iter().zip(&packed).filter(|(out, _)| out.len() > 0);
            copies.try_for_each(|(out, from)| call.download(out, from.span()))
        };
        require!(device_of(&[ends.into(), bytes.into()]) == crate::Device::cpu(), "the outputs must lie on the host");
        measured_chunks(self.field("the batch")?, pack).map(drop)
    }
}
