//! Putting frames together, and splitting one by its keys.

use super::arrays::FieldArrays;
use super::select::with_spans;
use super::{Column, Input};
use crate::data_type::{DataType, Frame};
use crate::device::Device;
use crate::error::{Result, require};
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, MAX_FIELDS, Selection};
use crate::transfer::call::Call;
use crate::transfer::field::{Field, device_of};

/// Each part is a frame of its own, and so takes memory even without rows.
const MOST_PARTS: usize = 1 << 16;

impl Column<Frame> {
    /// The rows of at least one frame, one after another. They have the same types, and may lie anywhere. Waits.
    pub fn concat(device: &Device, frames: &[Input<Frame>]) -> Result<Column<Frame>> {
        require!(!frames.is_empty(), "there must be at least one frame, which gives the types");
        let (types, rows) = (frames[0].types(), frames.iter().map(|frame| frame.len()).sum());
        frames.iter().try_for_each(|frame| frame.check_types(&types))?;
        let call = Call::copying(device, &Vec::from_iter(frames.iter().flat_map(|frame| frame.fields())))?;
        call.and_wait(|backend| {
            let mut all = types.iter().map(|&of| FieldArrays::new(backend, of, rows)).collect::<Result<Vec<_>>>()?;
            for frame in frames {
                all.iter_mut().zip(frame.fields()).try_for_each(|(all, field)| all.append_field(&call, &field))?;
            }
            let fields = all.into_iter().map(|field| field.finished(backend)).collect::<Result<_>>()?;
            Ok(Column::of_fields(&call.device, fields, DataType::Frame))
        })
    }
}

impl Input<'_, Frame> {
    /// Splits the rows into 1 to 65,536 parts by the fields of these numbers, and keeps their order within each. Keys that
    /// would group or join together go to the same part, on every device and in every release. It runs on a GPU if the
    /// rows lie there, and waits.
    pub fn partition(self, parts: usize, keys: &[usize]) -> Result<Vec<Column<Frame>>> {
        require!((1..=MOST_PARTS).contains(&parts), "there must be 1 to {MOST_PARTS} parts, not {parts}");
        require!((1..=MAX_FIELDS).contains(&keys.len()), "a key has 1 to {MAX_FIELDS} fields, not {}", keys.len());
        let (fields, keys) = (self.fields(), self.fields_at(keys)?);
        let call = Call::new(&device_of(&fields), &fields, None)?;
        require!(!keys.iter().any(|key| key.data_type.is_vector()), "a vector cannot be a key");
        call.and_wait(|backend| {
            let (rows, lengths) = rows_by_part(backend, part_of_each_row(&call, &keys, parts)?.span(), parts)?;
            let mut by_part = Vec::from_iter((0..parts).map(|_| Vec::new()));
            for field in &fields {
                let taken = with_spans(&call, field, |source| {
                    let take =
                        |call: &Call, rows| FieldArrays::taken(&*call.backend, field.data_type, source, Some(rows));
                    let rows = rows.span().split(lengths.iter().copied());
                    if parts < call.threads_for(self.len()) {
                        rows.map(|rows| take(&call, rows)).collect()
                    } else {
                        call.share_out(self.len(), rows, take)
                    }
                })?;
                by_part.iter_mut().zip(taken).for_each(|(part, field)| part.push(field));
            }
            Ok(by_part.into_iter().map(|fields| Column::of_fields(&call.device, fields, DataType::Frame)).collect())
        })
    }
}

fn part_of_each_row(call: &Call, keys: &[Field], parts: usize) -> Result<Array> {
    call.ids_of(keys, Lifetime::Scratch, |backend, chunk, out| {
        let hashes = backend.array(out.len(), 8, Lifetime::Scratch)?;
        backend.fill(hashes.span(), 0)?;
        for (&field, key) in chunk.iter().zip(keys) {
            backend.hash_field(field, key.data_type.reading(), hashes.span())?;
        }
        backend.parts_of_hashes(hashes.span(), parts as u32, out)
    })
}

/// The numbers of the rows in the order of their parts, and each part's length.
fn rows_by_part(backend: &dyn Backend, part_of: Span, parts: usize) -> Result<(Array, Vec<u64>)> {
    let (len, mut lengths) = (part_of.len(), vec![0; parts]);
    let scratch = |width| backend.array(len, width, Lifetime::Scratch);
    let row_width = if len < u32::MAX.into() { 4 } else { 8 };
    let (numbers, rows, sorted) = (scratch(row_width)?, scratch(row_width)?, scratch(4)?);
    if len == 0 {
        return Ok((rows, lengths));
    }
    backend.count_up(0, numbers.span())?;
    backend.sort(part_of, numbers.span(), sorted.span(), rows.span())?;

    let (mut starts, mut nonempty) = (Vec::from_iter(0..len.min(parts as u64)), vec![0u32; parts]);
    match backend.select(sorted.span(), Selection::Changes, 8)? {
        Some(changes) => {
            starts.truncate(changes.span().len() as usize);
            let their_parts = backend.gathered(sorted.span(), changes.span())?;
            let copied = backend.copy(Span::of_mut(&mut nonempty[..starts.len()]), their_parts.span());
            copied.and(backend.copy(Span::of_mut(&mut starts), changes.span()))
        }
        None => backend.copy(Span::of_mut(&mut nonempty[..starts.len()]), sorted.span()),
    }
    .and(backend.synchronize())?;
    starts.push(len);
    for (&part, run) in nonempty.iter().zip(starts.windows(2)) {
        lengths[part as usize] = run[1] - run[0];
    }
    Ok((rows, lengths))
}
